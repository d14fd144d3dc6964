import _thread
import multiprocessing
import pickle
import threading
import unittest

import numpy as np
import pandas as pd
from support import AmblerTestCase

import ambler

RNG = np.random.default_rng(1)
GENOMES = RNG.integers(0, 256, (100, 36), np.uint8)
HEX_GENOMES = [genome.tobytes().hex() for genome in GENOMES]
TERRAINS = np.abs(RNG.normal(0, 0.2, (100, 200)).cumsum(axis=1))
FLAT_TERRAIN = np.zeros(200)


def compute_digests(genomes, terrains):
    return ambler.evaluate(genomes, terrains).digest.tolist()


class EpisodeTests(AmblerTestCase):
    def test_outcomes_match_the_cli(self):
        for world in [None, {"gravity": np.float32(1.62), "episode_steps": 500}]:
            world_json = {"gravity": 1.62, "episode_steps": 500} if world else {}
            cases = [
                {"genome": genome, "heights": terrain.tolist(), "world": world_json}
                for genome, terrain in zip(HEX_GENOMES, TERRAINS, strict=True)
            ]
            expected = self.run_json("eval -", input_rows=cases)
            for threads in [None, 1, 7]:
                outcomes = ambler.evaluate(GENOMES, TERRAINS, world=world, threads=threads)
                self.assertEqual(pd.DataFrame(vars(outcomes)).to_dict("records"), expected)
        self.assertEqual(len(pickle.loads(pickle.dumps(outcomes))), 100)

    def test_all_input_types_give_equal_digests(self):
        expected, bits = compute_digests(GENOMES, TERRAINS), np.unpackbits(GENOMES, axis=1)
        for genomes in [
            HEX_GENOMES,
            pd.Series(HEX_GENOMES).str.upper(),
            GENOMES.tolist(),
            [bytes.fromhex(hex_genome) for hex_genome in HEX_GENOMES],
            np.asfortranarray(GENOMES),
            GENOMES.astype(">f4"),
            bits,
            np.asfortranarray(bits > 0),
        ]:
            self.assertEqual(compute_digests(genomes, TERRAINS), expected)
        strided = np.repeat(TERRAINS, 2, axis=1)[:, ::2]
        for terrains in [pd.DataFrame(TERRAINS), pd.Series(TERRAINS.tolist()), TERRAINS.astype(">f8"), strided]:
            self.assertEqual(compute_digests(GENOMES, terrains), expected)

    def test_feedback_genomes_are_not_truncated_in_any_input_type(self):
        genomes = np.hstack([GENOMES, RNG.integers(-20, 21, (100, 80)).astype(np.uint8)])
        genomes[::2, 36:] = 0
        hex_genomes = [row.tobytes().hex().removesuffix("0" * 160) for row in genomes]
        cases = [
            {"genome": genome, "heights": terrain.tolist()}
            for genome, terrain in zip(hex_genomes, TERRAINS, strict=True)
        ]
        expected = [outcome["digest"] for outcome in self.run_json("eval -", input_rows=cases)]
        for batch in [
            hex_genomes,
            genomes,
            np.unpackbits(genomes, axis=1),
            [bytes.fromhex(hex_genome) for hex_genome in hex_genomes],
        ]:
            self.assertEqual(compute_digests(batch, TERRAINS), expected)
        self.assertEqual(ambler.trajectory(hex_genomes[1], TERRAINS[1]).outcome["digest"], expected[1])
        sine_digests = compute_digests(GENOMES, TERRAINS)
        self.assertEqual(expected[::2], sine_digests[::2])
        self.assertGreater(sum(a != b for a, b in zip(expected[1::2], sine_digests[1::2], strict=True)), 30)
        with self.assertRaisesRegex(ValueError, "row 1: expected 36 or 116 bytes, found 100"):
            compute_digests([genomes[1].tobytes(), genomes[1, :100].tobytes()], FLAT_TERRAIN)

    def test_a_single_row_is_broadcast(self):
        self.assertEqual(compute_digests(GENOMES, TERRAINS[3]), compute_digests(GENOMES, [TERRAINS[3]] * 100))
        self.assertEqual(compute_digests(HEX_GENOMES[3], TERRAINS), compute_digests([HEX_GENOMES[3]] * 100, TERRAINS))
        self.assertEqual(compute_digests(GENOMES[3], TERRAINS[3]), compute_digests(GENOMES, TERRAINS)[3:4])
        for genomes, terrains in [([], []), (GENOMES[:0], FLAT_TERRAIN), (HEX_GENOMES[0], TERRAINS[:0])]:
            self.assertEqual(compute_digests(genomes, terrains), [])

    def test_invalid_input_raises_a_descriptive_error(self):
        terrains_with_nan = TERRAINS.copy()
        terrains_with_nan[7, 9] = np.nan
        for genomes, terrains, kwargs, message in [
            (
                GENOMES.T,
                FLAT_TERRAIN,
                {},
                "genomes: expected the shape (n, 36) of bytes or (n, 116) of bytes or (n, 288)",
            ),
            (GENOMES, TERRAINS[:, 1:], {}, "(n, 200) of heights, or one such row; found (100, 199)"),
            (GENOMES, TERRAINS[None], {}, "found (1, 100, 200)"),
            (GENOMES, 0.0, {}, "found ()"),
            (GENOMES, [[0] * 200, [0]], {}, "terrains: expected rows of one length"),
            (GENOMES, TERRAINS[:3], {}, "found 100 and 3"),
            (GENOMES, terrains_with_nan, {}, "terrains, row 7: heights[9]: expected 0 to 24 m, found NaN"),
            (GENOMES, np.ma.masked_invalid(terrains_with_nan), {}, "terrains: expected no masked values"),
            (GENOMES, FLAT_TERRAIN - 1e-9, {}, "heights[0]: expected 0 to 24 m"),
            ([0] * 35 + [256], FLAT_TERRAIN, {}, "row 0, column 35: expected a whole number from 0 to 255, found 256"),
            ([0.5] * 288, FLAT_TERRAIN, {}, "expected a whole number from 0 to 1, found 0.5"),
            ([HEX_GENOMES[0], "abc"], FLAT_TERRAIN, {}, "genomes, row 1: expected 72 or 232 hex digits, found 3"),
            (GENOMES, FLAT_TERRAIN, {"world": {"gravty": 1}}, "did you mean `world.gravity`?"),
            (GENOMES, FLAT_TERRAIN, {"world": pd.Series({"friction": 3})}, "expected a number from 0 to 2, found 3"),
            (GENOMES, FLAT_TERRAIN, {"threads": -1}, "threads: expected 1 to 4096, found -1"),
        ]:
            with self.subTest(message), self.assertRaises(ValueError) as caught:
                ambler.evaluate(genomes, terrains, **kwargs)
            self.assertIn(message, str(caught.exception))
        with self.assertRaisesRegex(TypeError, "terrains: expected real numbers"):
            ambler.evaluate(GENOMES, FLAT_TERRAIN + 1j)
        with self.assertRaisesRegex(ValueError, "expected one genome and one terrain, found 100 and 1"):
            ambler.trajectory(GENOMES, FLAT_TERRAIN)

    def test_trajectory_matches_the_cli_replay(self):
        case = {"genome": HEX_GENOMES[0], "heights": TERRAINS[0].tolist(), "world": {"gravity": 5}}
        steps = self.run_json("replay -", input_rows=[case])
        trajectory = ambler.trajectory(GENOMES[0], TERRAINS[0], world=case["world"])
        arrays = {"angle": trajectory.angle, "spin": trajectory.spin, "joint_angle": trajectory.joint_angle}
        arrays |= dict(
            zip(
                ["x", "y", "vx", "vy"],
                [*np.moveaxis(trajectory.position, 2, 0), *np.moveaxis(trajectory.velocity, 2, 0)],
            )
        )
        for key, array in arrays.items():
            self.assertEqual(array.tolist(), [[body[key] for body in step["bodies"]] for step in steps])
        self.assertEqual(trajectory.shapes, steps[0]["shapes"])
        self.assertEqual([trajectory.outcome], self.run_json("eval -", input_rows=[case]))

    def test_evaluate_releases_the_gil_and_is_interruptible(self):
        # The batch would take hours, and the timer thread can run only if `evaluate` releases the GIL.
        huge_batch = np.tile(GENOMES, (10_000, 1))
        threading.Timer(1, _thread.interrupt_main).start()
        with self.assertRaises(KeyboardInterrupt):
            ambler.evaluate(huge_batch, FLAT_TERRAIN, world={"episode_steps": 100_000, "chase_speed": 0}, threads=1)
        self.assertEqual(len(ambler.evaluate(GENOMES, FLAT_TERRAIN)), 100)

    @unittest.skipUnless("fork" in multiprocessing.get_all_start_methods(), "this system cannot fork")
    def test_evaluate_works_after_fork(self):
        expected = compute_digests(GENOMES, FLAT_TERRAIN)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.apply_async(compute_digests, (GENOMES, FLAT_TERRAIN)).get(120), expected)
