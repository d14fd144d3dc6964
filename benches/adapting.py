"""Compares `ambler adapt` with random elites on held-out terrains: benches/adapting.py RUN CASES.jsonl..."""

import argparse
import json
import random
import statistics
import subprocess
from pathlib import Path

AMBLER = Path(__file__).parent.parent / "target/release/ambler"


def read_output_lines(command: list[str], stdin: str = "") -> list[str]:
    return subprocess.run(command, input=stdin, text=True, capture_output=True, check=True).stdout.splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("cases", nargs="+", type=Path, help="terrains are sampled from these files")
    parser.add_argument("--terrains", type=int, default=50)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--command", default=str(AMBLER))
    arguments = parser.parse_args()

    ambler, rng = arguments.command, random.Random(arguments.seed)
    elites = [json.loads(line) for line in read_output_lines([ambler, "export", arguments.run])]
    terrains = [json.loads(line)["heights"] for path in arguments.cases for line in path.read_text().splitlines()]
    adapted_ratios, random_ratios = [], []
    for heights in rng.sample(terrains, arguments.terrains):
        cases = "".join(json.dumps(elite | {"heights": heights}) + "\n" for elite in elites)
        scores = [json.loads(line)["fitness"] for line in read_output_lines([ambler, "eval", "-"], cases)]
        adapt_command = [ambler, "adapt", arguments.run, "--terrain", "-", "--trials", str(arguments.trials)]
        adapted_ratios.append(
            json.loads(read_output_lines(adapt_command, json.dumps(heights))[0])["fitness"] / max(scores)
        )
        random_ratios.append(
            statistics.mean(max(rng.sample(scores, arguments.trials)) for _ in range(200)) / max(scores)
        )

    for name, ratios in [("adapt", adapted_ratios), ("random elites", random_ratios)]:
        success_count = sum(ratio >= 0.95 for ratio in ratios)
        print(f"{name}: {statistics.mean(ratios):.1%} of the best elite's fitness, and 95% on {success_count} terrains")
    wins, losses = (sum(sign * (a - b) > 0 for a, b in zip(adapted_ratios, random_ratios)) for sign in (1, -1))
    print(f"adapt is better on {wins} terrains, and worse on {losses}")


if __name__ == "__main__":
    main()
