"""Starting, resuming and reading runs and studies."""

import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._components import MeasuresArgument, ObjectiveArgument
from ._inputs import AnyPath
from ._requests import Progress, Request, create_listener
from ._terrains import TerrainSet

if TYPE_CHECKING:
    import pandas as pd


class Run:
    """The directory of a run, a study or a breeding run, finished or still going. Each call reads it as it is then."""

    def __init__(self, folder: AnyPath) -> None:
        self.folder = Path(folder).expanduser().absolute()

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def status(self) -> dict[str, Any]:
        """What `ambler status --json` prints."""
        status: dict[str, Any] = json.loads(_native.read_status(self.folder))
        return status

    def table(self, what: str | None = None) -> "pd.DataFrame":
        """A table of `ambler export`, such as "elites", "solved" or "history", with the columns of its CSV."""
        # It takes longer to import than a batch takes to evaluate, and most workers never need it.
        from pyarrow.parquet import ParquetFile

        # `pandas.read_parquet` releases a Python buffer on one of Arrow's threads, which aborts a process that is exiting.
        file = ParquetFile(io.BytesIO(_native.read_table(self.folder, what)), pre_buffer=False)
        table: pd.DataFrame = file.read(use_threads=False).to_pandas()
        return table


def run(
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
    progress: Progress | None = None,
    **settings: object,
) -> Run:
    """Does what `ambler run` does, and returns when the run has ended.

    After Ctrl-C, or an exception in any callback, the run is saved for `resume`, and the exception is raised.

    Args:
        out: The run's directory, by default the first free one of runs/1, runs/2, …. One that holds a run is refused.
        preset: "default" or "paper".
        config: A TOML file of settings, over the preset.
        start_from: A run's directory or a file of cases, to start from in place of random pairs. The run
            inherits their world, unless a setting overrides it.
        taste: The directory of a breeding run whose taste steers the search.
        terrains: Fixed terrains: paths as for `--terrains`, names of built-in courses, heights in the shape (n, 200), or a
            dict of heights by name.
        objective: The name of a built-in objective, or a function from `Episodes` to a number for each.
        measures: One to four dimensions of the map, each a `Measure`, a built-in name, or a function like `objective`.
        threads: By default, the cores allowed to the process. No result depends on it.
        progress: Called with the metrics after each iteration.
        settings: Any of `ambler config`, over the file, as in `seed=7, world={"gravity": 1.62}`.
    """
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
    return _complete_run(request, threads, progress)


def resume(
    folder: AnyPath,
    *,
    iterations: int | None = None,
    objective: ObjectiveArgument = None,
    measures: MeasuresArgument = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Finishes a run, or extends it to `iterations` in all. It gets the digest of one that never stopped.

    A run that was started with functions needs the same `objective` and `measures` again.
    """
    return _complete_run(
        Request(folder, objective, measures, {"iterations": iterations}, is_resumed=True), threads, progress
    )


def _complete_run(request: Request, threads: int | None, progress: Progress | None) -> Run:
    request.check_functions()
    return Run(_native.run_search(request, request.components, threads, create_listener(progress)))


def study(
    out: AnyPath,
    *,
    runs: int | None = None,
    preset: str | None = None,
    config: AnyPath | None = None,
    terrains: TerrainSet | None = None,
    objective: ObjectiveArgument = None,
    measures: MeasuresArgument = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **settings: object,
) -> Run:
    """Does what `ambler study` does: it starts the study in `out`, or continues or extends the one that is there.

    `runs` is the number of seeds for each variant, and `config` is the study's file. The other arguments are those of
    `run`, and apply to every run. Callbacks run one at a time, on the calling thread.
    """
    request = Request(out, objective, measures, settings, preset=preset, config=config, terrains=terrains)
    request.check_functions()
    directory = Run(out)
    _native.run_study(request, runs, request.components, threads, create_listener(progress))
    return directory
