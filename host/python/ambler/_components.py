"""Objectives and measures that Python computes."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._episodes import Episodes, convert_strings

BatchFunction: TypeAlias = Callable[[Episodes], ArrayLike]

CUSTOM = "custom"
DIMENSIONS = ["first", "second", "third", "fourth"]


@dataclass(frozen=True)
class Measure:
    """A dimension of the map.

    Args:
        function: Takes `Episodes`, and returns a number for each. It may also be the name of a built-in measure, or
            `None` for values that `Search.tell` is given.
        range: The values that the bins cover. The outer bins also hold those beyond it. Without a range, every value
            must be from 0 to 1.
        bins: By default, the setting `archive.bins`.
        name: The title of its axis. By default, the function's name.
    """

    function: BatchFunction | str | None = None
    range: tuple[float, float] | None = None
    _: KW_ONLY
    bins: int | None = None
    name: str | None = None


ObjectiveArgument: TypeAlias = BatchFunction | str | None
MeasuresArgument: TypeAlias = Sequence[Measure | BatchFunction | str] | None


@dataclass(frozen=True)
class Component:
    """An objective or a measure, as the native part takes it."""

    name: str
    function: BatchFunction | None
    dimension: tuple[int, tuple[float, float]] | None = None
    """For a measure, the index of its dimension and its range."""
    has_default_range: bool = False

    def compute_from_columns(self, columns: dict[str, Any]) -> NDArray[np.float64]:
        return self.compute_values(Episodes(**convert_strings(columns)))

    def compute_values(self, episodes: Episodes) -> NDArray[np.float64]:
        if self.function is None:
            raise ValueError(f"{self.name}: expected its values, as it has no function")
        return self.check_values(self.function(episodes), len(episodes))

    def check_values(self, values: ArrayLike, count: int) -> NDArray[np.float64]:
        array = np.asarray(values)
        if array.shape != (count,) or array.dtype.kind not in "biuf":
            found = f"{array.dtype.name} in the shape {array.shape}"
            raise ValueError(f"{self.name}: expected {count} real numbers, one for each episode; found {found}")
        array = np.require(array, np.float64, ["C", "A"])
        if not (is_finite := np.isfinite(array)).all():
            index = is_finite.argmin()
            raise ValueError(f"{self.name}: expected finite numbers, found {array[index]} for episode {index}")
        if self.has_default_range and not 0 <= array.min() <= array.max() <= 1:
            raise ValueError(
                f"{self.name}: expected values from 0 to 1, found {array.min():g} to {array.max():g}. "
                "Give its range, as in ambler.Measure(function, (0, 100))"
            )
        return array


def resolve_components(
    objective: ObjectiveArgument, measures: MeasuresArgument
) -> tuple[list[Component], dict[str, object]]:
    """The components that Python supplies, with the objective first, and the settings that select them."""
    components: list[Component] = []
    settings: dict[str, object] = {"objective": objective}
    if callable(objective) or objective == CUSTOM:
        function = objective if callable(objective) else None
        components.append(Component(_get_name(function, "objective"), function))
        settings["objective"] = CUSTOM
    if measures is None:
        return components, settings
    if not isinstance(measures, list | tuple) or not 1 <= len(measures) <= len(DIMENSIONS):
        raise ValueError(f"measures: expected a list of 1 to {len(DIMENSIONS)}, found {measures!r}")
    entries = [entry if isinstance(entry, Measure) else Measure(entry) for entry in measures]
    if len(entries) == 1:
        # A map has at least two dimensions, and one with a single bin divides nothing.
        entries.append(Measure("turns" if entries[0].function == "modules" else "modules", bins=1))
    settings |= {f"dimensions.{key}": "auto" for key in DIMENSIONS}
    for axis, entry in enumerate(entries):
        component = _to_component(axis, entry)
        components += [component] if component else []
        settings[f"dimensions.{DIMENSIONS[axis]}"] = CUSTOM if component else entry.function
        settings[f"dimensions.{DIMENSIONS[axis]}_bins"] = entry.bins
    return components, settings


def _to_component(axis: int, measure: Measure) -> Component | None:
    if isinstance(measure.function, str):
        if measure.range or measure.name:
            raise ValueError(f"measures: {measure.function!r} is built in, so it takes no range or name")
        return None
    if not (measure.function is None or callable(measure.function)):
        raise TypeError(f"measures: expected a function, a name or a Measure, found {measure.function!r}")
    name = measure.name or _get_name(measure.function, f"measure {axis}")
    if not name.isprintable():
        raise ValueError(f"measures: expected a printable name, found {name!r}")
    start, end = (0, 1) if measure.range is None else measure.range
    return Component(name, measure.function, (axis, (start, end)), measure.range is None)


def _get_name(function: object, default: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else default
