import _thread
import subprocess
import sys
import threading

from support import ROOT, SMALL_RUN_FLAGS, SMALL_RUN_SETTINGS, AmblerTestCase

import ambler


class RunTests(AmblerTestCase):
    def get_cli_run_status(self, flags):
        self.run_command(f"run --out cli {SMALL_RUN_FLAGS} {flags}")
        return self.run_json("status cli --json")[0]

    def test_a_resumed_run_matches_an_uninterrupted_cli_run(self):
        (self.directory / "moon.toml").write_text("seed = 3\nworld.gravity = 1.62")
        progress_rows = []
        settings = {"preset": "paper", "config": self.directory / "moon.toml", "seed": 7, **SMALL_RUN_SETTINGS}
        run = ambler.run(self.directory / "run", iterations=4, progress=progress_rows.append, **settings)
        ambler.resume(str(run.folder), iterations=10, threads=1, progress=progress_rows.append)
        self.assertEqual(
            run.status(), self.get_cli_run_status("--preset paper --config moon.toml --seed 7 --iterations 10")
        )
        self.assertEqual(progress_rows, self.run_json("export cli --what history"))

    def test_a_run_starts_from_a_run_or_from_cases(self):
        first = ambler.run(self.directory / "first", iterations=3, **SMALL_RUN_SETTINGS)
        self.run_command("export first --to first.jsonl")
        for name, source in [("a", first), ("b", self.directory / "first.jsonl")]:
            self.run_command(f"run --out {name} --iterations 3 {SMALL_RUN_FLAGS} --from", source)
            run = ambler.run(self.directory / f"python-{name}", iterations=3, start_from=source, **SMALL_RUN_SETTINGS)
            self.assertEqual(run.status(), ambler.Run(self.directory / name).status())
        inherited = ambler.run(self.directory / "inherited", iterations=1, start_from=first, world={"gravity": 3})
        self.assertEqual(self.run_json("export", inherited)[0]["world"], {"gravity": 3, "episode_steps": 300})

    def test_ctrl_c_and_a_failing_callback_save_the_run(self):
        def interrupt(stats):
            if stats["iterations"] == 3:
                _thread.interrupt_main()

        with self.assertRaises(KeyboardInterrupt):
            ambler.run(self.directory / "run", iterations=1_000_000, progress=interrupt, **SMALL_RUN_SETTINGS)
        with self.assertRaises(ZeroDivisionError):
            ambler.resume(self.directory / "run", progress=lambda _: 1 / 0)
        status = ambler.Run(self.directory / "run").status()
        self.assertEqual(status["state"], "stopped")
        self.assertGreaterEqual(status["iterations"], 4)
        total_iterations = status["iterations"] + 2
        run = ambler.resume(self.directory / "run", iterations=total_iterations)
        self.assertEqual(run.status(), self.get_cli_run_status(f"--iterations {total_iterations}"))

    def test_ctrl_c_during_training_saves_that_iteration(self):
        def schedule_interrupt(stats):
            if stats["iterations"] == 1:
                threading.Timer(0.2, _thread.interrupt_main).start()

        training_settings = {"map": "dynamic", "autoencoder": {"interval": 1, "epochs": 3000}}
        with self.assertRaises(KeyboardInterrupt):
            ambler.run(self.directory / "run", progress=schedule_interrupt, **training_settings, **SMALL_RUN_SETTINGS)
        self.assertGreaterEqual(ambler.Run(self.directory / "run").status()["iterations"], 2)

    def test_invalid_input_raises_a_descriptive_error_without_side_effects(self):
        run = ambler.run(self.directory / "run", iterations=2, **SMALL_RUN_SETTINGS)
        new_directory = self.directory / "new"
        initial_status = run.status()
        for call, message in [
            (lambda: ambler.run(run.folder), "a run is here already"),
            (lambda: ambler.run(new_directory, iteration=5), "did you mean `iterations`?"),
            (
                lambda: ambler.run(new_directory, batch_size=10**9),
                "batch_size: expected a whole number from 1 to 1000000",
            ),
            (lambda: ambler.run(new_directory, preset="best"), "preset: expected one of default, paper"),
            (lambda: ambler.run(new_directory, config="absent.toml"), "absent.toml"),
            (lambda: ambler.resume(run.folder, iterations=1), "at least the 2 iterations that are done"),
            (lambda: ambler.resume(run.folder, iterations=-1), "iterations: expected a whole number"),
            (lambda: ambler.Run(new_directory).status(), "no run here"),
            (lambda: run.table("elite"), "what: expected one of elites, reference"),
            (lambda: run.table("summary"), "only a study has that table"),
        ]:
            with self.subTest(message), self.assertRaises(ValueError) as caught:
                call()
            self.assertIn(message, str(caught.exception))
        self.assertEqual((run.status(), new_directory.exists()), (initial_status, False))

    def test_examples_of_own_experiments_run(self):
        for arguments, expected in [
            ("tune_cma_mae.py --iterations 3", r"tuned: best [\d.]+, \d+ elites"),
            ("compare_controllers.py --runs 1 --iterations 2", r"best_objective +sine +feedback"),
            ("train_ppo.py --steps 4096", r"mean fitness [\d.]+ of 220"),
        ]:
            script, *flags = arguments.split()
            command = [sys.executable, "-B", ROOT / "host/python/examples" / script, *flags]
            with self.subTest(script):
                self.assertRegex(subprocess.check_output(command, cwd=self.directory, text=True), expected)

    def test_both_examples_fill_the_same_archive(self):
        scripts = [ROOT / "host/python/examples" / name for name in ["with_pyribs.py", "with_dask.py"]]
        pyribs_output, dask_output = (
            subprocess.check_output([sys.executable, "-B", script], text=True) for script in scripts
        )
        self.assertEqual(pyribs_output, dask_output)
        self.assertGreater(int(pyribs_output.split()[0]), 50)
