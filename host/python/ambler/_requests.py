"""The inputs of a run or a study, as the native part takes them."""

import json
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._components import MeasuresArgument, ObjectiveArgument, resolve_components
from ._inputs import AnyPath, flatten_settings
from ._terrains import TerrainSet, to_named_heights

Progress: TypeAlias = Callable[[dict[str, Any]], object]


class Request:
    def __init__(
        self,
        directory: AnyPath | None,
        objective: ObjectiveArgument,
        measures: MeasuresArgument,
        settings: Mapping[str, object],
        *,
        is_resumed: bool = False,
        preset: str | None = None,
        config: AnyPath | None = None,
        start_from: AnyPath | None = None,
        taste: AnyPath | None = None,
        terrains: TerrainSet | None = None,
    ) -> None:
        self.components, implied_settings = resolve_components(objective, measures)
        given, implied = flatten_settings(settings), flatten_settings(implied_settings)
        if conflicts := dict(given).keys() & {*dict(implied), *(() if measures is None else ["map"])}:
            raise ValueError(f"expected `measures` or `{min(conflicts)}`, found both")
        self.settings, self.expected_settings = (given, implied) if is_resumed else (given + implied, [])
        self.directory, self.config, self.start_from, self.taste = (
            None if path is None else Path(path).expanduser() for path in (directory, config, start_from, taste)
        )
        self.directory = self.directory and self.directory.absolute()
        self.is_resumed, self.preset = is_resumed, preset
        self.terrains = [] if terrains is None else to_named_heights(terrains)

    def check_functions(self) -> None:
        for component in self.components:
            if component.function is None:
                raise ValueError(f"{component.name}: expected a function; only `Search` is told values")


def create_listener(progress: Progress | None) -> Callable[[str], None]:
    def handle_message(text: str) -> None:
        message = json.loads(text)
        if isinstance(message, str):
            warnings.warn(message, stacklevel=3)
        elif progress is not None:
            progress(message)

    return handle_message
