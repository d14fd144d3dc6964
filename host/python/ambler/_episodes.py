"""Batches of cases, and one episode step by step."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._creatures import CreatureSource, to_creatures
from ._inputs import flatten_settings, to_terrain_rows


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What `ambler eval` answers, with an entry for each case. `pandas.DataFrame(vars(outcomes))` is its table."""

    fitness: NDArray[np.float64]
    """The root's last position, in units from 0 to 220."""
    steps: NDArray[np.int64]
    end: NDArray[np.str_]
    """`caught`, `finished` or `timeout`."""
    modules: NDArray[np.int64]
    digest: NDArray[np.str_]
    """A hash of every body's final state, in hex."""
    motor_work: NDArray[np.float64]
    """In joules."""
    ground_share: NDArray[np.float64]
    """The share of steps in which a module touched the ground."""
    turns: NDArray[np.float64]
    """The root's net rotation, counter-clockwise."""
    clearance: NDArray[np.float64]
    """The greatest height of the root's centre above the ground, in metres."""
    jump_height: NDArray[np.float64]
    """The greatest rise of the centre of mass in one flight, in metres."""
    elevation: NDArray[np.float64]
    """The height of the lowest ground beneath the creature at the end, in metres."""

    def __len__(self) -> int:
        return len(self.fitness)


@dataclass(frozen=True, eq=False)
class Episodes(Outcomes):
    """A batch of a search, with its outcomes. An objective or a measure gets one, and returns a number for each entry."""

    genomes: NDArray[np.uint8]
    """In the shape (n, 116)."""
    terrains: NDArray[np.float64]
    """In the shape (n, 200)."""
    episode_steps: NDArray[np.int64]
    """The limit on each episode's steps, which is lower in those that train a lineage."""


def convert_strings(columns: dict[str, Any]) -> dict[str, Any]:
    """Turns the native part's lists of strings into arrays."""
    return columns | {key: np.array(columns[key], np.str_) for key in ["end", "digest"]}


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One episode, in metres, radians and seconds.

    An array's first axis is the step, 0.02 s each, from the start at 0. Its second is the module, from the root.
    """

    position: NDArray[np.float64]
    """With x and y along a third axis."""
    velocity: NDArray[np.float64]
    """Likewise."""
    angle: NDArray[np.float64]
    spin: NDArray[np.float64]
    joint_angle: NDArray[np.float64]
    torque: NDArray[np.float64]
    """The torque of each module's motor in the step that led here, in N·m. The root's is 0."""
    contact: NDArray[np.bool_]
    """Whether each module touched the ground in the step that led here."""
    shapes: list[dict[str, Any]]
    """Each module's outline, parent and hinge."""
    outcome: dict[str, Any]
    """The fields of `Outcomes`, for this episode."""


def evaluate(
    genomes: CreatureSource,
    terrains: ArrayLike,
    *,
    world: Mapping[str, float] | None = None,
    threads: int | None = None,
) -> Outcomes:
    """Runs an episode for each creature, on the terrain in the same row.

    Args:
        genomes: Shape (n, 36) of bytes, shape (n, 288) of bits, or n texts of 72 hex digits. With feedback
            weights, those sizes are 116, 928 and 232. It may also be a `Creature`, a `CreatureBatch`, a
            dict of modules, or a list of creatures or dicts.
        terrains: Shape (n, 200) of heights, from 0 to 24 m. A single genome or terrain serves all n cases.
        world: The settings of `[world]` that differ from the defaults, as in `{"gravity": 1.62}`.
        threads: By default, the cores allowed to the process. No result depends on it.
    """
    creatures, courses = to_creatures(genomes), to_terrain_rows(terrains)
    if len(creatures) != len(courses) and 1 not in (len(creatures), len(courses)):
        raise ValueError(
            f"expected as many genomes as terrains, or a single one of either; found {len(creatures)} and {len(courses)}"
        )
    return Outcomes(
        **convert_strings(_native.evaluate(creatures, courses, flatten_settings({"world": world}), threads))
    )


def trajectory(genome: CreatureSource, terrain: ArrayLike, *, world: Mapping[str, float] | None = None) -> Trajectory:
    """Records one episode. The arguments are a single case of `evaluate`."""
    creature, course = to_creatures(genome), to_terrain_rows(terrain)
    if len(creature) != 1 or len(course) != 1:
        raise ValueError(f"expected one genome and one terrain, found {len(creature)} and {len(course)}")
    values, details = _native.record_trajectory(creature, course, flatten_settings({"world": world}))
    shapes, outcome = json.loads(details)
    states = values.reshape(-1, len(shapes), 9)
    angle, spin, joint_angle, torque, contact = np.moveaxis(states[..., 4:], -1, 0)
    return Trajectory(
        states[..., 0:2], states[..., 2:4], angle, spin, joint_angle, torque, contact != 0, shapes, outcome
    )
