"""Times the Gymnasium environment beside EnvPool's BipedalWalker-v3, and a Python objective beside a built-in one.

It needs the packages ambler, gymnasium and envpool.
"""

import os
import tempfile
import time
from typing import Any

import envpool
import gymnasium
import numpy as np

import ambler

ROUND_COUNT = 3
ROUND_SECONDS = 1.5
STEPS_PER_ACTION = 10
"""Each random action holds for this many steps, so that the creatures move and do not only vibrate."""


def measure_rate(env: Any, count: int | None) -> float:
    """Steps per second in one round. `count` is `None` for a single environment, which is reset by hand."""
    actions = np.random.default_rng(0).uniform(-1, 1, (64, count, 4) if count else (64, 4)).astype(np.float32)
    start, step = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < ROUND_SECONDS:
        _, _, terminated, truncated, _ = env.step(actions[step // STEPS_PER_ACTION % len(actions)])
        if count is None and (terminated or truncated):
            env.reset()
        step += 1
    return step * (count or 1) / seconds


def compare_environments(count: int, thread_count: int) -> None:
    name, is_single = "Ambler/Walker-v0", count == 1
    own = gymnasium.make(name) if is_single else gymnasium.make_vec(name, count, threads=thread_count)
    peer = envpool.make_gymnasium("BipedalWalker-v3", num_envs=count, num_threads=thread_count)
    own.reset(seed=0)
    peer.reset()
    if count > 1:
        # The opening fall has no contacts, and would flatter a short round.
        for _ in range(100):
            own.step(np.zeros((count, 4), np.float32))
    rounds = [(measure_rate(own, None if is_single else count), measure_rate(peer, count)) for _ in range(ROUND_COUNT)]
    own_rate, peer_rate = np.median(rounds, axis=0)
    print(f"{count:>6} {thread_count:>7} {own_rate:>12,.0f} {peer_rate:>9,.0f} {own_rate / peer_rate:>6.0f}")


def time_run(objective: Any) -> float:
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        ambler.run(directory, objective=objective, iterations=20, archive={"threshold": 100})
        return time.perf_counter() - start


if __name__ == "__main__":
    print("  envs threads  Ambler, /s EnvPool, /s  ratio")
    for count, thread_count in [(1, 1), (256, 1), (10_000, 1), (10_000, os.cpu_count() or 1)]:
        compare_environments(count, thread_count)
    # Both objectives are the fitness, so the two runs evaluate the same episodes.
    times = [[time_run("distance"), time_run(lambda episodes: episodes.fitness)] for _ in range(ROUND_COUNT)]
    built_in, callback = np.min(times, axis=0)
    print(f"20 iterations take {built_in:.2f} s, and {callback / built_in - 1:+.1%} with a Python objective")
