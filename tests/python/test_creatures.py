"""Creatures as data, and batches of their parameters."""

import pickle

import numpy as np
from support import AmblerTestCase

import ambler

HILL = np.linspace(0, 3, 200)


class CreatureTests(AmblerTestCase):
    def test_decoded_genomes_give_their_digests(self):
        genomes = np.random.default_rng(1).integers(0, 256, (30, 116))
        creatures = [ambler.Creature(genome) for genome in genomes]
        expected = ambler.evaluate(genomes, HILL).digest.tolist()
        for source in [
            creatures,
            [creature.to_dict() for creature in creatures],
            pickle.loads(pickle.dumps(creatures)),
        ]:
            self.assertEqual(ambler.evaluate(source, HILL).digest.tolist(), expected)
        decoded = self.run_json("decode -", input_rows=[{"genome": bytes(genomes[0].tolist()).hex()}])
        self.assertEqual(decoded, [{"creature": creatures[0].to_dict()}])

    def test_batch_of_parameters_equals_the_command(self):
        rows = np.random.default_rng(2).uniform(*ambler.WALKER.bounds, (60, len(ambler.WALKER.parameters)))
        # The hind leg of row 7 points straight down, and is longer than the root is high.
        rows[7] = ambler.WALKER.parameters
        rows[7, ambler.WALKER.parameter_names.index("modules[1].mount_angle")] = np.pi
        is_valid = ambler.WALKER.check_parameters(rows)
        self.assertEqual(np.flatnonzero(~is_valid).tolist(), [7])
        batch = ambler.WALKER.with_parameters(rows[is_valid])
        np.testing.assert_allclose(batch[0].parameters, rows[is_valid][0], atol=1e-5)
        cases = [{"creature": creature.to_dict(), "heights": HILL.tolist()} for creature in batch]
        expected = [outcome["digest"] for outcome in self.run_json("eval -", input_rows=cases)]
        self.assertEqual(ambler.evaluate(batch, HILL).digest.tolist(), expected)
        with self.assertRaisesRegex(ValueError, r"row 7: modules\[\d\].mount_angle: .* starts"):
            ambler.WALKER.with_parameters(rows)

    def test_invalid_value_names_its_module_and_field(self):
        parameters = ambler.WALKER.parameters
        parameters[ambler.WALKER.parameter_names.index("modules[2].controller.phase")] = np.nan
        with self.assertRaisesRegex(ValueError, r"modules\[2\].controller.phase: expected a number from"):
            ambler.WALKER.with_parameters(parameters)
        with self.assertRaisesRegex(ValueError, r"modules\[0\].radius: expected a number from 0.1 to 0.5"):
            ambler.Creature({"modules": [{"shape": "circle", "radius": np.float32(2)}]})

    def test_trajectory_has_contacts_and_torques(self):
        path = ambler.trajectory(ambler.WALKER, HILL, world={"motor_torque": 5})
        self.assertEqual(path.contact[1:].any(axis=1).mean(), path.outcome["ground_share"])
        self.assertAlmostEqual(np.abs(path.torque).max(), 5, delta=0.01)
        self.assertFalse(path.torque[:, 0].any())
