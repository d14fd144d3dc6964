"""Measures the speedup and overhead of a second MPI rank, on one machine with two cores.

    ranks.py RUN [--ambler PATH]

Each search starts from the elites of RUN, so that its episodes are those of an evolved map. The command must be
built with `--features mpi`.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2 --mca btl"
# Mode name -> (launcher command, threads per process).
MODES = {
    "one thread": ("", 1),
    "two threads": ("", 2),
    "two ranks": (f"{MPIRUN} self,vader", 1),
    "two ranks over TCP": (f"{MPIRUN} self,tcp --mca btl_tcp_if_include lo", 1),
}
REPETITIONS = 3


def run_ambler(ambler: Path, mode: str, *arguments: object) -> tuple[float, float]:
    """Returns the evaluations per second that the command reports, and its wall time in seconds."""
    (launcher, thread_count), start = MODES[mode], time.perf_counter()
    command = [*launcher.split(), str(ambler), *map(str, arguments), "--threads", str(thread_count)]
    stderr = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return float(re.findall(r"([\d,]+) a second", stderr)[0].replace(",", "")), time.perf_counter() - start


def time_iterations(ambler: Path, source: Path, batch_size: int, iterations: int, *settings: str) -> dict[str, float]:
    """Returns each mode's mean milliseconds per iteration, as the minimum over REPETITIONS runs."""
    times = dict.fromkeys(MODES, float("inf"))
    with tempfile.TemporaryDirectory() as directory:
        initial_run = Path(directory, "first")
        flags = ["--out", initial_run, "--from", source, "--iterations", 1, "--batch-size", batch_size, *settings]
        flags += ["--set", "emitters.min_pace=0"]
        run_ambler(ambler, "two threads", "run", *flags)
        for index, mode in enumerate([*MODES] * REPETITIONS):
            run_copy = shutil.copytree(initial_run, Path(directory, str(index)))
            rate, _ = run_ambler(ambler, mode, "resume", run_copy, "--iterations", 1 + iterations)
            times[mode] = min(times[mode], 1000 * batch_size / rate)
    return times


def time_study(ambler: Path, mode: str, iterations: int) -> float:
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "one.toml").write_text("[variants.default]")
        flags = ["--config", Path(directory, "one.toml"), "--runs", 8, "--iterations", iterations, "--batch-size", 250]
        return run_ambler(ambler, mode, "study", "--out", Path(directory, "study"), *flags)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("--ambler", type=Path, default=Path(__file__).parents[1] / "target/release/ambler")
    options = parser.parse_args()

    def print_row(label: str, times: dict[str, float]) -> None:
        print(f"| {label} |", " | ".join(f"{value:.4g}" for value in times.values()), "|", flush=True)

    print("| |", " | ".join(MODES), "|")
    for batch_size, iterations in [(8, 80), (16, 60), (32, 60), (64, 40), (128, 25), (500, 10), (5000, 2)]:
        print_row(
            f"ms an iteration of {batch_size}", time_iterations(options.ambler, options.run, batch_size, iterations)
        )
    # One-step episodes isolate the coordinator's serial work and the messaging overhead.
    for batch_size, iterations in [(8, 2000), (5000, 5)]:
        times = time_iterations(options.ambler, options.run, batch_size, iterations, "--set", "world.episode_steps=1")
        print_row(f"the same of {batch_size}, with one step", times)
    for iterations in [1, 10]:
        print_row(
            f"s a study of 8 runs of {iterations}",
            {mode: min(time_study(options.ambler, mode, iterations) for _ in range(REPETITIONS)) for mode in MODES},
        )


if __name__ == "__main__":
    main()
