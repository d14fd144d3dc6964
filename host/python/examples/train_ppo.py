"""Stable-Baselines3's PPO teaches the default walker to cross rough ground."""

import argparse

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import ambler  # noqa: F401 (registers the environment)

NAME = "Ambler/Walker-v0"
FRAME_SKIP = 8
TEST_EPISODES = 100


def train_policy(step_count: int) -> tuple[PPO, VecNormalize]:
    env = VecNormalize(make_vec_env(lambda: gymnasium.make(NAME, frame_skip=FRAME_SKIP), n_envs=32, seed=0))
    model = PPO("MlpPolicy", env, n_steps=128, batch_size=512, learning_rate=1e-3, gamma=0.97, seed=0, device="cpu")
    return model.learn(step_count), env


def test_policy(model: PPO, normalizer: VecNormalize) -> None:
    """Runs one episode in each of many environments, on terrains that the training never saw."""
    envs = gymnasium.make_vec(NAME, TEST_EPISODES, frame_skip=FRAME_SKIP)
    observations, _ = envs.reset(seed=1000)
    fitness = np.full(TEST_EPISODES, np.nan)
    while np.isnan(fitness).any():
        actions, _ = model.predict(normalizer.normalize_obs(observations), deterministic=True)
        observations, _, terminated, truncated, info = envs.step(actions)
        fitness = np.where(np.isnan(fitness) & (terminated | truncated), info.get("fitness", np.nan), fitness)
    print(f"mean fitness {fitness.mean():.1f} of 220; {(fitness == 220).sum()} of {TEST_EPISODES} courses finished")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    # The networks are too small to gain from more threads.
    torch.set_num_threads(1)
    test_policy(*train_policy(parser.parse_args().steps))
