"""Turning what users pass into what the native part takes."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import FEEDBACK_GENOME_BYTES, GENOME_BYTES, TERRAIN_POINTS, parse_genomes

AnyPath: TypeAlias = str | PathLike[str]

BYTE_COUNTS = (GENOME_BYTES, FEEDBACK_GENOME_BYTES)
GENOME_WIDTHS = {count: "bytes" for count in BYTE_COUNTS} | {8 * count: "bits" for count in BYTE_COUNTS}


def to_genome_rows(genomes: ArrayLike) -> NDArray[np.uint8]:
    array = to_array("genomes", genomes)
    if array.dtype.kind == "S" and array.itemsize in BYTE_COUNTS:
        # NumPy pads a shorter genome with zeros, so a truncated one can only be detected in the caller's objects.
        if isinstance(genomes, list | tuple):
            _check_byte_counts(genomes)
        array = np.frombuffer(array.tobytes(), np.uint8).reshape(*array.shape, array.itemsize)
    if array.dtype.kind == "U" and array.ndim <= 1:
        return parse_genomes(np.atleast_1d(array).tolist()).reshape(-1, FEEDBACK_GENOME_BYTES)
    rows = to_rows("genomes", array, GENOME_WIDTHS)
    maximum = 255 if rows.shape[1] in BYTE_COUNTS else 1
    is_invalid = ~((rows >= 0) & (rows <= maximum))
    if rows.dtype.kind == "f":
        is_invalid |= rows != np.floor(rows)
    if is_invalid.any():
        row, column = np.unravel_index(is_invalid.argmax(), rows.shape)
        found = rows[row, column]
        raise ValueError(
            f"genomes, row {row}, column {column}: expected a whole number from 0 to {maximum}, found {found}"
        )
    integers = rows.astype(np.uint8, copy=False)
    return np.ascontiguousarray(integers if maximum == 255 else np.packbits(integers, axis=1))


def _check_byte_counts(genomes: Sequence[object]) -> None:
    for row, genome in enumerate(genomes):
        if type(genome) is bytes and len(genome) not in BYTE_COUNTS:
            raise ValueError(f"genomes, row {row}: expected 36 or 116 bytes, found {len(genome)}")


def to_terrain_rows(terrains: ArrayLike) -> NDArray[np.float64]:
    return to_float_rows("terrains", terrains, TERRAIN_POINTS, "heights")


def to_float_rows(name: str, values: ArrayLike, width: int, unit: str) -> NDArray[np.float64]:
    return np.require(to_rows(name, to_array(name, values), {width: unit}), np.float64, ["C", "A"])


def flatten_settings(settings: Mapping[str, object], section: str = "") -> list[tuple[str, str]]:
    """Each key with its section, and its value as it would be typed. `None` leaves a setting as it is."""
    flat = []
    for key, value in settings.items():
        # A row of pandas is no Mapping.
        if hasattr(value, "items"):
            flat += flatten_settings(dict(value.items()), f"{section}{key}.")
        elif value is not None:
            flat.append((f"{section}{key}", str(value)))
    return flat


def to_array(name: str, values: ArrayLike) -> NDArray[Any]:
    if np.ma.is_masked(values):  # type: ignore[no-untyped-call, unused-ignore]
        raise ValueError(f"{name}: expected no masked values")
    try:
        array = np.asarray(values)
        # A column of pandas holds its texts and lists as objects.
        return np.array(array.tolist()) if array.dtype.kind in "OT" else array
    except ValueError as error:
        raise ValueError(f"{name}: expected rows of one length") from error


def to_rows(name: str, array: NDArray[Any], widths: dict[int, str]) -> NDArray[Any]:
    if array.dtype.kind not in "biuf":
        found = {"U": "text", "S": "bytes objects"}.get(array.dtype.kind, array.dtype.name)
        raise TypeError(f"{name}: expected real numbers, found {found} in the shape {array.shape}")
    if array.shape == (0,):
        return array.reshape(0, min(widths))
    if array.ndim not in (1, 2) or array.shape[-1] not in widths:
        shapes = " or ".join(f"(n, {width}) of {unit}" for width, unit in widths.items())
        raise ValueError(f"{name}: expected the shape {shapes}, or one such row; found {array.shape}")
    return np.atleast_2d(array)
