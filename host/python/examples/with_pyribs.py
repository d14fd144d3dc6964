"""pyribs' MAP-Elites evolves walkers of every size and gait, and Ambler evaluates them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from ribs.archives import GridArchive
from ribs.emitters import GaussianEmitter
from ribs.schedulers import Scheduler

import ambler

BITS = 8 * ambler.GENOME_BYTES
HILLS = 1 - np.cos(np.linspace(0, 8 * np.pi, ambler.TERRAIN_POINTS))


def score(solutions: NDArray[np.float64], threads: int | None = None) -> NDArray[np.float64]:
    """Each solution's objective and two measures. Its signs are a genome's bits."""
    outcomes = ambler.evaluate(solutions > 0, HILLS, threads=threads)
    return np.column_stack([outcomes.fitness, outcomes.modules, outcomes.ground_share])


def search(score: Callable[[NDArray[np.float64]], NDArray[np.float64]]) -> None:
    archive = GridArchive(solution_dim=BITS, dims=[16, 20], ranges=[(0.5, 16.5), (0, 1)], seed=1)
    first = np.random.default_rng(1).normal(size=(500, BITS))
    emitter = GaussianEmitter(archive, sigma=0.1, initial_solutions=first, batch_size=500, seed=1)
    scheduler = Scheduler(archive, [emitter])
    for _ in range(30):
        scores = score(scheduler.ask())
        scheduler.tell(scores[:, 0], scores[:, 1:])
    print(f"{archive.stats.num_elites} elites, QD score {archive.stats.qd_score:.3f}, best {archive.stats.obj_max:.3f}")


if __name__ == "__main__":
    search(score)
