"""Times each command, page and Python call on three input sizes, and prints the table in docs/reference/figures.md.

    timings.py DIRECTORY [--ambler PATH] [--only WORD]

Missing inputs are generated in DIRECTORY, which takes up to an hour on two cores. It needs the Python
package, and `npm ci` in tests/pages.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import ambler

ROOT = Path(__file__).resolve().parents[1]
JUDGE_FLAGS = shlex.join(["--judge", shlex.join([sys.executable, str(ROOT / "benches/scripted_judge.py"), "ledges"])])
SHORT_RUN_FLAGS = "--iterations 2 --batch-size 100 --set autoencoder.epochs=10"


@dataclass
class InputSize:
    name: str
    iterations: int
    seeds: int
    generations: int
    cases: int
    terrain_points: int


SIZES = [
    InputSize("tiny", 1, 1, 2, 1, 2),
    InputSize("usual", 1364, 29, 100, 500, 200),
    InputSize("tenfold", 13640, 290, 1000, 5000, 2000),
]

COMMANDS = [
    "status {run}",
    "export {run} --to out.jsonl",
    "export {run} --what insertions --to out.jsonl",
    "export {run} --what insertions --to out.csv",
    "export {run} --what insertions --to out.parquet",
    "verify {run}",
    "audit {run}",
    "report {run} --to {run}.html",
    "replay {run} --to out.gif",
    "adapt {run} --terrain {terrain}",
    "eval {cases}",
    "status {study}",
    "export {study} --what runs --to out.csv",
    "report {study} --to {study}.html",
    "status {bred}",
    "export {bred} --what candidates --to out.parquet",
    "export {bred} --format schem --to structures",
    "verify {bred}",
    "report {bred} --to {bred}.html",
]
PAGES = ["view {run}", "view {study}", "{run}.html", "{study}.html", "{bred}.html"]


def time_once(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_best(function: Callable[[], object]) -> float:
    """Returns the minimum of 2 to 50 timings, repeating for up to 2 s. The first may have a cold disk cache."""
    durations = [time_once(function), time_once(function)]
    while sum(durations) < 2 and len(durations) < 50:
        durations.append(time_once(function))
    return min(durations)


def run_command(command_line: str) -> bytes:
    process = subprocess.run([os.environ["AMBLER"], *shlex.split(command_line)], capture_output=True, check=False)
    # `audit` may exit non-zero because the elites of a one-iteration run fail its thresholds.
    if process.returncode != 0 and not command_line.startswith("audit"):
        sys.exit(f"{command_line}: {process.stderr.decode()}")
    return process.stdout


def get_input_paths(size: InputSize) -> dict[str, str]:
    directories = {kind: f"{size.name}-{kind}" for kind in ["run", "study", "bred"]}
    return directories | {"cases": f"{size.name}.jsonl", "terrain": f"{size.name}.csv"}


def create_inputs(size: InputSize) -> None:
    for kind, command_line in [
        ("run", f"run --iterations {size.iterations}"),
        ("study", f"study --runs {size.seeds} {SHORT_RUN_FLAGS}"),
        ("bred", f"breed structures --generations {size.generations} {JUDGE_FLAGS}"),
    ]:
        if not Path(directory := get_input_paths(size)[kind]).exists():
            duration = time_once(partial(run_command, f"{command_line} --out {directory}"))
            print(f"{directory} was made in {duration:.2f} s", flush=True)


def copy_run(directory: str) -> None:
    shutil.rmtree("copy", ignore_errors=True)
    shutil.copytree(directory, "copy")


def time_resume(size: InputSize, in_python: bool = False) -> float:
    copy_run(get_input_paths(size)["run"])
    if in_python:
        return time_once(partial(ambler.resume, "copy", iterations=size.iterations + 1))
    return time_once(partial(run_command, f"resume copy --iterations {size.iterations + 1}"))


def time_page_load(command_line: str) -> float:
    *subcommand, target = command_line.split()
    return float(
        subprocess.check_output(["node", ROOT / "tests/pages/bench-load.js", Path(target).resolve(), *subcommand])
    )


def time_breeding_page_load(size: InputSize) -> float:
    copy_run(get_input_paths(size)["bred"])
    return time_page_load(f"resume --page --ask --iterations {size.generations + 1} copy")


def generate_benchmarks(size: InputSize) -> Iterator[tuple[str, Callable[[], float]]]:
    paths = get_input_paths(size)
    labels = {"run": "RUN", "study": "STUDY", "bred": "BRED", "cases": "CASES", "terrain": "FILE"}
    Path(paths["cases"]).write_bytes(
        b"".join(islice(cycle(run_command("export usual-run").splitlines(True)), size.cases))
    )
    np.savetxt(paths["terrain"], 1 - np.cos(np.linspace(0, 20, size.terrain_points)))
    for template in COMMANDS:
        yield f"`{template.format(**labels)}`", partial(time_best, partial(run_command, template.format(**paths)))
    yield "`resume RUN`, for one more iteration", partial(time_resume, size)
    for template in PAGES:
        yield f"page of `{template.format(**labels)}`", partial(time_page_load, template.format(**paths))
    yield "page of `resume BRED`", partial(time_breeding_page_load, size)

    elites, run = ambler.Run("usual-run").table(), ambler.Run(paths["run"])
    rows = elites.iloc[np.arange(size.cases) % len(elites)]
    genomes, terrains = rows["genome"].to_numpy(), rows.filter(like="heights_").to_numpy()
    calls: dict[str, Callable[[], object]] = {
        "evaluate(CASES)": lambda: ambler.evaluate(genomes, terrains),
        "trajectory(CASE)": lambda: ambler.trajectory(genomes[0], terrains[0]),
        "Run(RUN).status()": run.status,
        "Run(RUN).table()": run.table,
        'Run(RUN).table("insertions")': lambda: run.table("insertions"),
    }
    for label, call in calls.items():
        yield f"Python's `{label}`", partial(time_best, call)
    yield "Python's `resume(RUN)`, for one more iteration", partial(time_resume, size, in_python=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--ambler", type=Path, default=ROOT / "target/release/ambler")
    parser.add_argument("--only", default="", help="time only the rows whose label contains this text")
    options = parser.parse_args()
    os.environ["AMBLER"] = str(options.ambler.resolve())
    options.directory.mkdir(parents=True, exist_ok=True)
    os.chdir(options.directory)
    for size in SIZES:
        create_inputs(size)

    print("| Seconds |", " | ".join(size.name for size in SIZES), "|\n|---|---|---|---|")
    for row in zip(*map(generate_benchmarks, SIZES), strict=True):
        if options.only in row[0][0]:
            print(f"| {row[0][0]} |", " | ".join(f"{measure():.3g}" for _, measure in row), "|", flush=True)


if __name__ == "__main__":
    main()
