"""Runs whose objective and measures come from Python."""

import threading

import numpy as np
from support import AmblerTestCase

import ambler

SHORT = {"batch_size": 40, "world": {"episode_steps": 200}, "terrains": {"flat": np.zeros(200)}}


def negate_work(episodes):
    return -episodes.motor_work


def get_ground_share(episodes):
    return episodes.ground_share


MEASURES = [get_ground_share, "modules", ambler.Measure(lambda episodes: episodes.turns, (-1, 1), bins=4, name="Turns")]
TASK = {"objective": negate_work, "measures": MEASURES}


class CallbackTests(AmblerTestCase):
    def get_expected_digest(self):
        return ambler.run(self.directory / "expected", iterations=6, **TASK, **SHORT).status()["digest"]

    def test_functions_decide_the_objective_and_the_cells(self):
        calls = []

        def record_call(episodes):
            calls.append((len(episodes), episodes.genomes.shape, episodes.terrains.shape, threading.get_ident()))
            return negate_work(episodes)

        run = ambler.run(self.directory / "run", iterations=4, objective=record_call, measures=MEASURES, **SHORT)
        self.assertEqual(calls, [(40, (40, 116), (40, 200), threading.get_ident())] * 4)
        elites = run.table()
        outcomes = ambler.evaluate(elites["genome"], np.zeros(200), world=SHORT["world"])
        np.testing.assert_array_equal(elites["objective"], -outcomes.motor_work)
        np.testing.assert_array_equal(elites["cell_2"], np.clip(np.ceil((outcomes.turns + 1) * 2) - 1, 0, 3))
        self.assertEqual(run.status()["obj_max"], elites["objective"].max())
        self.run_command("report run --to report.html")
        self.assertIn("record_call", (self.directory / "report.html").read_text())

    def test_exception_loses_no_iteration(self):
        remaining = iter(range(3))

        def negate_work(episodes):
            if next(remaining, None) is None:
                raise KeyError("in the callback")
            return -episodes.motor_work

        with self.assertRaisesRegex(KeyError, "in the callback"):
            ambler.run(self.directory / "run", iterations=6, objective=negate_work, measures=MEASURES, **SHORT)
        self.assertEqual(ambler.Run(self.directory / "run").status()["iterations"], 3)
        with self.assertRaisesRegex(ValueError, "negate_work"):
            ambler.resume(self.directory / "run")
        self.assertEqual(ambler.resume(self.directory / "run", **TASK).status()["digest"], self.get_expected_digest())

    def test_invalid_values_are_rejected(self):
        cases = [
            ({"objective": lambda episodes: 1.0}, "expected 40 real numbers"),
            ({"objective": lambda episodes: episodes.fitness * np.nan}, "expected finite numbers, found nan"),
            ({"measures": [lambda episodes: episodes.steps]}, "measure 0: expected values from 0 to 1"),
            ({"measures": [ambler.Measure(negate_work, (1, 1))]}, "a finite, increasing range"),
            ({"objective": "custom"}, "expected a function"),
            ({"objective": "fast"}, "objective: expected"),
        ]
        for arguments, message in cases:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                ambler.run(self.directory / "run", **arguments, **SHORT)

    def test_resume_rejects_another_built_in_objective(self):
        run = ambler.run(self.directory / "run", objective="jump", iterations=1, **SHORT)
        with self.assertRaisesRegex(ValueError, 'the run has the objective "jump"'):
            ambler.resume(run, iterations=2, objective="speed")
        ambler.resume(run, iterations=2, objective="jump", measures=["modules", "ground_share"])

    def test_charts_show_negative_objectives(self):
        ambler.run(self.directory / "run", iterations=3, **TASK, **SHORT)
        self.run_command("report run --charts charts")
        self.assertRegex((self.directory / "charts/curve-qd_score.svg").read_text(), r">\s*-\d")

    def test_ask_and_tell_equal_callbacks(self):
        with ambler.Search(self.directory / "run", iterations=2, **TASK, **SHORT) as search:
            while not search.is_finished:
                search.tell(search.ask())
        measures = [ambler.Measure(name="get_ground_share"), "modules", ambler.Measure(range=(-1, 1), name="Turns")]
        with ambler.Search.resume(search.run, iterations=6, objective=negate_work, measures=measures) as search:
            while not search.is_finished:
                batch = search.ask()
                episodes = batch.evaluate()
                with self.assertRaisesRegex(ValueError, "expected 2 arrays"):
                    search.tell(batch)
                metrics = search.tell(batch, measures=[episodes.ground_share, episodes.turns])
                with self.assertRaisesRegex(ValueError, "earlier iteration"):
                    search.tell(batch, measures=[episodes.ground_share, episodes.turns])
        self.assertEqual(metrics["iterations"], 6)
        self.assertEqual(search.run.status()["digest"], self.get_expected_digest())

    def test_study_has_the_runs_of_its_seeds(self):
        ambler.study(self.directory / "study", runs=1, iterations=6, **TASK, **SHORT)
        with self.assertRaisesRegex(ValueError, 'objective "negate_work".*found the objective "get_ground_share"'):
            ambler.study(self.directory / "study", runs=2, objective=get_ground_share, measures=MEASURES)
        runs = ambler.study(self.directory / "study", **TASK).table("runs")
        self.assertEqual(runs["digest"][runs["seed"] == 2].item(), self.get_expected_digest())
