"""Sets of terrains."""

import warnings
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._inputs import AnyPath, to_terrain_rows

TerrainSet: TypeAlias = AnyPath | Sequence[AnyPath] | Mapping[str, ArrayLike] | ArrayLike


def generate_courses() -> dict[str, NDArray[np.float64]]:
    """The obstacle courses of `ambler test`, by names such as "stairs-2"."""
    return {name: np.array(heights) for name, heights in _native.generate_courses()}


def read_terrains(path: AnyPath) -> NDArray[np.float64]:
    """The terrains of a file or a directory, as `--terrains` reads them, in the shape (n, 200)."""
    return np.array([heights for _, heights in to_named_heights(path)])


def to_named_heights(terrains: TerrainSet) -> list[tuple[str, list[float]]]:
    if isinstance(terrains, str | PathLike):
        return _resolve_name(terrains)
    if isinstance(terrains, list | tuple) and any(isinstance(entry, str | PathLike) for entry in terrains):
        return [named for entry in terrains for named in to_named_heights(entry)]
    if isinstance(terrains, Mapping):
        values: list[Any] = list(terrains.values())
        names, rows = [str(name) for name in terrains], to_terrain_rows(values)
    else:
        rows = to_terrain_rows(cast(ArrayLike, terrains))
        names = [f"row {row}" for row in range(len(rows))]
    if not 0 < len(rows) == len(names):
        raise ValueError("terrains: expected at least one, and a row of heights for each name")
    return list(zip(names, rows.tolist(), strict=True))


def _resolve_name(name: AnyPath) -> list[tuple[str, list[float]]]:
    """A built-in course has priority over a file of the same name, which "./" before the name selects."""
    courses = dict(_native.generate_courses(), flat=[0.0] * _native.TERRAIN_POINTS)
    if isinstance(name, str) and name in courses:
        return [(name, courses[name])]
    if not (path := Path(name).expanduser()).exists():
        [nearest] = get_close_matches(str(name), courses, n=1) or ["stairs-2"]
        raise ValueError(f"{name}: expected an existing path, or the name of a built-in course such as {nearest!r}")
    named, changes = _native.read_terrains(path)
    if changes:
        warnings.warn(changes, stacklevel=5)
    return named
