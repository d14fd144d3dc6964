"""Measures `ambler breed structures` with scripted judges, over several seeds.

    breeding.py JUDGE.py "TASTE [ARGUMENT...]"... [--seeds 1 10]

JUDGE.py is a program for `--judge` that takes the quoted words as arguments. With the arguments `TASTE score` it must
read an exported population, and print some numbers. This prints the median and the range of each, and of the pages.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from statistics import median


def run_program(*arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, arguments)), input=stdin, check=True, capture_output=True, text=True)


def run_benchmark(options: argparse.Namespace, words: list[str], seed: int) -> tuple[list[float], bool, bool]:
    """Returns the pages and the scores, and whether the run reported no taste and a change of taste."""
    judge = [sys.executable, options.judge]
    with tempfile.TemporaryDirectory() as directory:
        flags = ["--out", directory, "--seed", seed, "--threads", 1, "--judge", shlex.join(judge + words)]
        log = run_program(options.ambler, "breed", "structures", *flags).stderr
        status = json.loads(run_program(options.ambler, "status", directory, "--json").stdout)
        population = run_program(options.ambler, "export", directory).stdout
    last_taste = words[-1] if "then" in words else words[0]
    scores = "" if last_taste == "random" else run_program(*judge, last_taste, "score", stdin=population).stdout
    return [status["judged_generations"], *map(float, scores.split())], "no taste" in log, bool(status["resets"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("judge")
    parser.add_argument("tastes", nargs="+")
    parser.add_argument("--seeds", nargs=2, type=int, default=[1, 10], metavar=("FIRST", "LAST"))
    parser.add_argument("--ambler", default="ambler")
    options = parser.parse_args()
    with ThreadPoolExecutor(cpu_count()) as pool:
        for taste in options.tastes:
            seeds = range(options.seeds[0], options.seeds[1] + 1)
            rows, no_taste, resets = zip(*pool.map(partial(run_benchmark, options, taste.split()), seeds), strict=True)
            columns = [
                f"{median(column):.3g} ({min(column):.3g} to {max(column):.3g})" for column in zip(*rows, strict=True)
            ]
            print(
                f"{taste}: pages and scores {', '.join(columns)}; no taste {sum(no_taste)}, reset {sum(resets)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
