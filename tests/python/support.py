"""Test fixture: a temporary directory, and the cargo-built `ambler` binary to compare the package with."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
AMBLER = Path(os.environ.get("AMBLER", ROOT / "target/release/ambler")).resolve()

# A short run that quickly fills the map and the terrain lists, as keyword arguments and as equivalent flags.
SMALL_RUN_SETTINGS = {
    "batch_size": 40,
    "ground": "whole",
    "archive": {"threshold": 5},
    "world": {"episode_steps": 300},
    "records.solved_fitness": 12,
}
SMALL_RUN_FLAGS = (
    "--batch-size 40 --set ground=whole --set archive.threshold=5 --set world.episode_steps=300"
    " --set records.solved_fitness=12"
)


class AmblerTestCase(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é")))

    def run_command(self, command_line, *extra_args, input_rows=()):
        stdin = "".join(json.dumps(row) + "\n" for row in input_rows)
        process = subprocess.run(
            [AMBLER, *command_line.split(), *extra_args],
            cwd=self.directory,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(process.returncode, 0, process.stderr)
        return process.stdout

    def run_json(self, command_line, *extra_args, input_rows=()):
        return [
            json.loads(line) for line in self.run_command(command_line, *extra_args, input_rows=input_rows).splitlines()
        ]
