"""Ask and tell, for a program that owns the loop of a run."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._components import MeasuresArgument, ObjectiveArgument
from ._episodes import Episodes, convert_strings
from ._inputs import AnyPath
from ._requests import Request, create_listener
from ._runs import Run
from ._terrains import TerrainSet


class Batch:
    """The episodes of one iteration, from `Search.ask`."""

    def __init__(self, native: _native.Batch) -> None:
        self._native, self._inputs = native, native.get_inputs()
        self.genomes: NDArray[np.uint8] = self._inputs["genomes"]
        self.terrains: NDArray[np.float64] = self._inputs["terrains"]

    def __len__(self) -> int:
        return len(self.genomes)

    def evaluate(self) -> Episodes:
        """Runs the episodes, each in its own world, as a search perturbs some. A second call runs nothing again."""
        return Episodes(**convert_strings(self._native.evaluate()), **self._inputs)


class Search:
    """A stored run that advances by `ask` and `tell`. Use it in a `with` block, which closes it.

    It takes the arguments of `run`. With `objective="custom"`, and for each `Measure` without a function, `tell` takes
    the values.
    """

    def __init__(
        self,
        out: AnyPath | None = None,
        *,
        preset: str = "default",
        config: AnyPath | None = None,
        start_from: AnyPath | None = None,
        taste: AnyPath | None = None,
        terrains: TerrainSet | None = None,
        objective: ObjectiveArgument = None,
        measures: MeasuresArgument = None,
        threads: int | None = None,
        **settings: object,
    ) -> None:
        request = Request(
            out,
            objective,
            measures,
            settings,
            preset=preset,
            config=config,
            start_from=start_from,
            taste=taste,
            terrains=terrains,
        )
        self._open_run(request, threads)

    @staticmethod
    def resume(
        directory: AnyPath,
        *,
        iterations: int | None = None,
        objective: ObjectiveArgument = None,
        measures: MeasuresArgument = None,
        threads: int | None = None,
    ) -> "Search":
        """Opens an existing run, with the arguments of `ambler.resume`."""
        search = object.__new__(Search)
        search._open_run(Request(directory, objective, measures, {"iterations": iterations}, is_resumed=True), threads)
        return search

    def _open_run(self, request: Request, threads: int | None) -> None:
        self._components = request.components
        self._native = _native.Search(request, request.components, threads, create_listener(None))
        self.run = Run(self._native.directory)

    def __enter__(self) -> "Search":  # noqa: PYI034 (`Self` needs Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_finished(self) -> bool:
        """Whether the run has all the iterations that its settings plan."""
        return self._native.is_finished()

    def ask(self) -> Batch:
        """The next iteration's batch. Until `tell`, every call gives the same episodes."""
        if self.is_finished:
            raise ValueError("the run has all its iterations; extend it with Search.resume(directory, iterations=…)")
        return Batch(self._native.ask())

    def tell(
        self, batch: Batch, objective: ArrayLike | None = None, measures: Sequence[ArrayLike] = ()
    ) -> dict[str, Any]:
        """Completes the iteration, saves it in the background, and returns its metrics. After an error nothing has changed.

        Args:
            batch: From the last `ask`. It is evaluated now, unless it has been.
            objective: With `objective="custom"`, a number for each episode.
            measures: Such an array for each `Measure` without a function, in order.
        """
        told = [component for component in self._components if component.function is None]
        has_objective = any(component.dimension is None for component in told)
        if has_objective != (objective is not None):
            raise ValueError('objective: expected its values if and only if the search has objective="custom"')
        if len(measures) != len(told) - has_objective:
            expected = len(told) - has_objective
            raise ValueError(
                f"measures: expected {expected} arrays, one for each without a function; found {len(measures)}"
            )
        given = iter([*([] if objective is None else [objective]), *measures])
        values = [
            component.compute_values(batch.evaluate())
            if component.function
            else component.check_values(next(given), len(batch))
            for component in self._components
        ]
        metrics: dict[str, Any] = json.loads(self._native.tell(batch._native, values))
        return metrics

    def close(self) -> None:
        """Waits until every iteration is saved, and releases the directory."""
        self._native.close()
