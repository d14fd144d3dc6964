"""Creatures as data, and batches of parameters for one body."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._inputs import to_float_rows, to_genome_rows


class Creature:
    """A valid creature with continuous values. It never changes.

    Args:
        source: A dict such as `{"modules": [...]}`, a case with `creature` or `genome`, or one genome in any form
            that `evaluate` takes. A module that is out of range or starts in the ground raises `ValueError`.
    """

    def __init__(self, source: "CreatureSource") -> None:
        self._json = to_creatures(source).to_json()
        self._native = _native.Creatures.from_cases([f'{{"creature": {self._json}}}'])

    def __reduce__(self) -> tuple[type["Creature"], tuple[dict[str, Any]]]:
        return Creature, (self.to_dict(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Creature) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)

    def __repr__(self) -> str:
        return f"Creature({self._json})"

    def to_dict(self) -> dict[str, Any]:
        """The `creature` object of a case, as `ambler decode` prints it."""
        creature: dict[str, Any] = json.loads(self._json)
        return creature

    @property
    def parameter_names(self) -> list[str]:
        """The name of each continuous value, such as "modules[1].controller.phase"."""
        return [name for name, *_ in self._native.list_parameters()]

    @property
    def parameters(self) -> NDArray[np.float64]:
        """The values, in the order of `parameter_names`."""
        return np.array([value for _, value, _, _ in self._native.list_parameters()])

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The least value of each parameter in row 0, and the greatest in row 1."""
        return np.array([bounds for _, _, *bounds in self._native.list_parameters()]).T

    def with_parameters(self, parameters: ArrayLike) -> "CreatureBatch":
        """This tree of shapes with each row of `parameters`, for `evaluate`. An invalid row raises `ValueError`."""
        rows = self._to_rows(parameters).copy()
        rows.flags.writeable = False
        batch = CreatureBatch(self, rows)
        to_creatures(batch)
        return batch

    def check_parameters(self, parameters: ArrayLike) -> NDArray[np.bool_]:
        """For each row of `parameters`, whether it is in range and starts above the ground."""
        return np.array(self._native.check_parameters(self._to_rows(parameters)), np.bool_)

    def _to_rows(self, parameters: ArrayLike) -> NDArray[np.float64]:
        return to_float_rows("parameters", parameters, len(self._native.list_parameters()), "values")


@dataclass(frozen=True, eq=False)
class CreatureBatch:
    """Creatures that share a tree of shapes, from `Creature.with_parameters`. Indexing it gives a `Creature`."""

    body: Creature
    parameters: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.parameters)

    @overload
    def __getitem__(self, index: int) -> Creature: ...
    @overload
    def __getitem__(self, index: slice) -> "CreatureBatch": ...
    def __getitem__(self, index: int | slice) -> "Creature | CreatureBatch":
        if isinstance(index, slice):
            return CreatureBatch(self.body, np.ascontiguousarray(self.parameters[index]))
        return Creature(self.body.with_parameters(self.parameters[index]))


CreatureSource: TypeAlias = (
    Creature | CreatureBatch | Mapping[str, Any] | Sequence[Creature | Mapping[str, Any]] | ArrayLike
)


def to_creatures(source: CreatureSource) -> _native.Creatures:
    if isinstance(source, Creature):
        return source._native
    if isinstance(source, CreatureBatch):
        return source.body._native.with_parameters(source.parameters)
    rows: Any = [source] if isinstance(source, Mapping) else source
    # A column of pandas holds dicts as objects.
    is_list = isinstance(rows, list | tuple) or getattr(rows, "dtype", None) == np.object_
    if is_list and any(isinstance(row, Creature | Mapping) for row in rows):
        return _native.Creatures.from_cases([_to_case_json(row) for row in rows])
    return _native.Creatures.from_genomes(to_genome_rows(rows))


def _to_case_json(row: object) -> str:
    if isinstance(row, Creature):
        row = row.to_dict()
    if not isinstance(row, Mapping):
        row = {"genome": row}
    case = {key: row[key] for key in ("genome", "creature") if key in row} or {"creature": dict(row)}
    return json.dumps(case, default=_to_builtin)


def _to_builtin(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"creature: expected numbers, lists and dicts, found {type(value).__name__}")


def _build_limb(parent: int, mount_angle: float, phase: float) -> dict[str, Any]:
    controller = {"amplitude": 1.0, "angular_frequency": 3.0, "phase": phase}
    shape = {"shape": "box", "half_width": 0.1, "half_height": 0.5}
    return shape | {"parent": parent, "mount_angle": mount_angle, "controller": controller}


WALKER = Creature(
    {
        "modules": [
            {"shape": "box", "half_width": 0.5, "half_height": 0.2},
            _build_limb(parent=0, mount_angle=2.0, phase=1.0),
            _build_limb(parent=0, mount_angle=-2.0, phase=2.0),
            _build_limb(parent=1, mount_angle=0.0, phase=1.5),
            _build_limb(parent=2, mount_angle=0.0, phase=2.5),
        ]
    }
)
"""A torso with a hind leg and a front leg, each of two segments, whose sine controllers shuffle it forward.

It is the environments' default body.
"""
