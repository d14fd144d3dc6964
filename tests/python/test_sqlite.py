"""Reads a run with Python's `sqlite3` while Ambler's separate SQLite library writes it in the same process."""

import sqlite3
import threading
import time
from contextlib import closing

from support import SMALL_RUN_FLAGS, SMALL_RUN_SETTINGS, AmblerTestCase

import ambler

SAVE_COUNT = 4


class ConcurrentReadTests(AmblerTestCase):
    def read_iteration_count(self):
        with closing(sqlite3.connect(self.directory / "run/run.sqlite", timeout=60)) as connection:
            connection.execute("BEGIN")
            [(count, last_iteration)] = connection.execute("SELECT count(*), ifnull(max(iterations), 0) FROM history")
            self.assertEqual(connection.execute("PRAGMA quick_check").fetchall(), [("ok",)])
        self.assertEqual(count, last_iteration)
        return count

    def run_until_saved(self, counts, on_iteration):
        """Runs until `counts` has over SAVE_COUNT distinct values, then compares with a run that had no reader."""

        def on_progress(_):
            on_iteration()
            if len(set(counts)) > SAVE_COUNT:
                raise StopIteration

        with self.assertRaises(StopIteration):
            ambler.run(self.directory / "run", iterations=10**6, threads=1, progress=on_progress, **SMALL_RUN_SETTINGS)
        status = ambler.Run(self.directory / "run").status()
        self.run_command(f"run --out unread --iterations {status['iterations']} {SMALL_RUN_FLAGS}")
        self.assertEqual(status["digest"], self.run_json("status unread --json")[0]["digest"])

    def test_from_the_progress_callback(self):
        counts = []
        self.run_until_saved(counts, lambda: counts.extend(self.read_iteration_count() for _ in range(20)))

    def test_from_a_thread_while_the_package_reads_too(self):
        counts, errors, stop = [], [], threading.Event()

        def read_until_stopped():
            try:
                while not stop.is_set():
                    counts.append(self.read_iteration_count())
                    time.sleep(0.001)
            except (sqlite3.Error, AssertionError) as error:
                errors.append(error)

        thread = threading.Thread(target=read_until_stopped)
        self.addCleanup(thread.join)
        self.addCleanup(stop.set)

        def read_status():
            if thread.ident is None:
                thread.start()
            self.assertEqual(errors, [])
            ambler.Run(self.directory / "run").status()

        self.run_until_saved(counts, read_status)
        self.assertEqual(errors, [])
