"""A study compares sine and feedback controllers on a set of fixed terrains."""

import argparse
from pathlib import Path

import ambler

COURSES = ["hills-2", "stairs-2", "rubble-2"]
VARIANTS = Path(__file__).with_name("controllers.toml")


def compare_controllers(out: str, run_count: int, iteration_count: int) -> None:
    study = ambler.study(
        out, config=VARIANTS, terrains=COURSES, aggregate="mean", runs=run_count, iterations=iteration_count
    )
    for name in ["summary", "tests"]:
        print(study.table(name).query("measure in ['best_objective', 'qd_score']").to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default="controllers")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--iterations", type=int, default=60)
    arguments = parser.parse_args()
    compare_controllers(arguments.out, arguments.runs, arguments.iterations)
