"""pyribs' CMA-MAE tunes the sizes, the angles and the controllers of a hand-built creature."""

import argparse
from functools import partial

import numpy as np
from numpy.typing import NDArray
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

import ambler

BODY = ambler.WALKER
LOWER, UPPER = BODY.bounds
HILLS = ambler.generate_courses()["hills-2"]


def to_parameters(solutions: NDArray[np.float64]) -> NDArray[np.float64]:
    """The emitters search without bounds, and a sine maps each value into its range."""
    return np.asarray(LOWER + (UPPER - LOWER) * (1 + np.sin(solutions)) / 2)


def score_solutions(solutions: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each solution's fitness and two measures. A body that would start in the ground scores below every other."""
    parameters = to_parameters(solutions)
    is_valid = BODY.check_parameters(parameters)
    outcomes = ambler.evaluate(BODY.with_parameters(parameters[is_valid]), HILLS)
    scores = np.tile([-1.0, 0, 0], (len(solutions), 1))
    scores[is_valid] = np.column_stack([outcomes.fitness, outcomes.ground_share, outcomes.jump_height])
    return scores


def tune_creature(iteration_count: int) -> None:
    start = np.arcsin(2 * (BODY.parameters - LOWER) / (UPPER - LOWER) - 1)
    create_grid = partial(GridArchive, solution_dim=len(start), dims=[20, 20], ranges=[(0, 1), (0, 1)], seed=1)
    archive, results = create_grid(learning_rate=0.01, threshold_min=0), create_grid()
    emitters = [
        EvolutionStrategyEmitter(
            archive, x0=start, sigma0=0.1, selection_rule="mu", restart_rule="basic", batch_size=64, seed=seed
        )
        for seed in range(4)
    ]
    scheduler = Scheduler(archive, emitters, result_archive=results)
    for _ in range(iteration_count):
        scores = score_solutions(scheduler.ask())
        scheduler.tell(scores[:, 0], scores[:, 1:])
    print(f"hand-built: fitness {ambler.evaluate(BODY, HILLS).fitness[0]:.1f}")
    print(f"tuned: best {results.stats.obj_max:.1f}, {len(results)} elites, QD score {results.stats.qd_score:.0f}")
    print(BODY.with_parameters(to_parameters(results.best_elite["solution"]))[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=300)
    tune_creature(parser.parse_args().iterations)
