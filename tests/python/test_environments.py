"""The Gymnasium environments, checked by Gymnasium's own tools."""

import copy
import unittest
import warnings

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

import ambler

NAME = "Ambler/Walker-v0"
SHORT = {"world": {"chase_speed": 0.2, "episode_steps": 56}}


def run_steps(env, actions):
    return [env.step(action) for action in actions]


class EnvironmentTests(unittest.TestCase):
    def test_check_env_passes_without_warnings(self):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            check_env(gymnasium.make(NAME, render_mode="rgb_array").unwrapped)

    def test_vector_equals_gymnasiums_own_vector_of_single_environments(self):
        actions = np.random.default_rng(1).uniform(-1, 1, (15, 11, 4)).repeat(10, axis=0)
        reference = gymnasium.make_vec(NAME, 11, vectorization_mode="sync", **SHORT)
        first, _ = reference.reset(seed=7)
        expected = run_steps(reference, actions)
        self.assertTrue(all(any(step[flag].any() for step in expected) for flag in (2, 3)))
        for threads in [1, 2]:
            env = gymnasium.make_vec(NAME, num_envs=11, threads=threads, **SHORT)
            np.testing.assert_array_equal(env.reset(seed=7)[0], first)
            for (*arrays, info), (*expected_arrays, expected_info) in zip(
                run_steps(env, actions), expected, strict=True
            ):
                np.testing.assert_equal(arrays, expected_arrays)
                self.assertEqual(info.keys(), expected_info.keys())
                for key in ["fitness", "_fitness"]:
                    np.testing.assert_equal(info.get(key), expected_info.get(key))

    def test_saved_state_and_copy_continue_identically(self):
        actions = np.random.default_rng(2).uniform(-1, 1, (100, 9, 4))
        env, other = (gymnasium.make_vec(NAME, 9, **SHORT) for _ in range(2))
        env.reset(seed=1)
        run_steps(env, actions[:40])
        other.restore_state(env.save_state())
        duplicate = copy.deepcopy(env)
        expected = run_steps(env, actions[40:])
        np.testing.assert_equal([run_steps(other, actions[40:]), run_steps(duplicate, actions[40:])], [expected] * 2)
        with self.assertRaisesRegex(ValueError, "other parameters"):
            gymnasium.make_vec(NAME, 9).restore_state(env.save_state())

    def test_standard_arguments_and_restoring_before_a_reset(self):
        env = gymnasium.make_vec(NAME, 2, max_episode_steps=3, frame_skip=4, terrain=["flat", "ramp-1"])
        env.reset()
        self.assertEqual([step[3].all() for step in run_steps(env, np.zeros((3, 2, 4)))], [False, False, True])
        first, second = gymnasium.make(NAME), gymnasium.make(NAME)
        first.reset(seed=3)
        second.unwrapped.restore_state(first.unwrapped.save_state())
        action = np.ones(4, np.float32)
        np.testing.assert_equal(second.unwrapped.step(action), first.step(action))

    def test_observation_and_action_have_their_documented_meaning(self):
        env = gymnasium.make(NAME, terrain=np.full(200, 0.75), start_tilt=0, world={"gravity": 0}, frame_skip=50)
        observation, _ = env.reset(seed=0)
        # The root starts at x = 5 m, and the ground rises between 8.87 m and 9.33 m.
        np.testing.assert_allclose(observation[-10:], [0] * 7 + [0.75 * 2 / 7, 0.75, 0.75], atol=1e-4)
        observation, *_ = run_steps(env, [[0.1, -0.1, 0.2, 0]] * 5)[-1]
        np.testing.assert_allclose(observation[6:10], np.array([0.1, -0.1, 0.2, 0]) * np.pi / 2, atol=1e-3)

    def test_any_creature_is_rendered(self):
        creature = ambler.Creature("c" * 72)
        env = gymnasium.make(NAME, creature=creature, terrain="stairs-2", render_mode="rgb_array")
        self.assertEqual(env.action_space.shape, (len(creature.to_dict()["modules"]) - 1,))
        env.reset(seed=0)
        first = env.render()
        run_steps(env, np.ones((30, *env.action_space.shape)))
        self.assertEqual((first.shape, first.dtype), ((300, 560, 3), np.uint8))
        self.assertGreater((env.render() != first).mean(), 0.01)

    def test_invalid_input_is_rejected(self):
        for arguments, message in [
            ({"frame_skip": 0}, "frame_skip: expected 1 to 50"),
            ({"creature": "0" * 72}, "at least two modules"),
            ({"terrain": "hils-3"}, "such as 'hills-3'"),
            ({"world": {"gravty": 1}}, "gravity"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, message):
                gymnasium.make(NAME, **arguments)
        env = gymnasium.make_vec(NAME, 2)
        env.reset()
        with self.assertRaisesRegex(ValueError, r"expected the shape \(2, 4\)"):
            env.step(np.zeros((4, 2)))
        with self.assertRaisesRegex(ValueError, "NaN for joint 3 of environment 1"):
            env.step([[0] * 4, [0, 0, 0, np.nan]])
