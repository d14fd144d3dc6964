"""Prints the table in docs/reference/figures.md, from a study of docs/search-study.toml: benches/comparison.py STUDY"""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import median
from typing import Any

AMBLER = Path(__file__).parent.parent / "target/release/ambler"
STUDY_METRICS = ["crossed_cells", "crossed_finished", "body_plans", "surviving_founders", "major_founders"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--command", default=str(AMBLER))
    parser.add_argument("--terrains", type=Path, help="test on these terrains instead of the built-in courses")
    arguments = parser.parse_args()

    def read_rows(*command: str | Path) -> list[dict[str, Any]]:
        text = subprocess.check_output([arguments.command, *command], text=True)
        return [json.loads(line) for line in text.splitlines()]

    terrain_flags = ["--terrains", arguments.terrains] if arguments.terrains else []
    variants: dict[str, list[dict[str, Any]]] = {}
    for run in read_rows("export", arguments.study, "--what", "runs"):
        if run["state"] == "finished":
            [report] = read_rows("test", arguments.study / run["folder"], "--json", *terrain_flags)
            variants.setdefault(run["variant"], []).append(run | report)

    for name, runs in variants.items():
        print(f"{name}, {len(runs)} runs: median (minimum to maximum)")
        for key in [*STUDY_METRICS, "mean_best", "mean_median"]:
            values = [run[key] for run in runs]
            print(f"  {key}: {median(values):,.1f} ({min(values):,.0f} to {max(values):,.0f})")


if __name__ == "__main__":
    main()
