from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self  # noqa: UP035 (the package supports Python 3.10)

from ._components import Component
from ._requests import Request

_Settings: TypeAlias = list[tuple[str, str]]
_Listener: TypeAlias = Callable[[str], None]
_Columns: TypeAlias = dict[str, Any]
_NamedHeights: TypeAlias = list[tuple[str, list[float]]]
_StepResult: TypeAlias = tuple[NDArray[np.float32], NDArray[np.float64], tuple[list[int], _Columns] | None]

__all__ = [
    "FEEDBACK_GENOME_BYTES",
    "GENOME_BYTES",
    "PHYSICS_VERSION",
    "TERRAIN_POINTS",
    "VERSION",
    "Batch",
    "Creatures",
    "Search",
    "VectorEnv",
    "evaluate",
    "generate_courses",
    "parse_genomes",
    "read_status",
    "read_table",
    "read_terrains",
    "record_trajectory",
    "run_command",
    "run_search",
    "run_study",
]

FEEDBACK_GENOME_BYTES: int
GENOME_BYTES: int
PHYSICS_VERSION: int
TERRAIN_POINTS: int
VERSION: str

@final
class Creatures:
    @staticmethod
    def from_genomes(rows: NDArray[np.uint8]) -> Creatures: ...
    @staticmethod
    def from_cases(cases: list[str]) -> Creatures: ...
    def __len__(self) -> int: ...
    def to_json(self) -> str: ...
    def list_parameters(self) -> list[tuple[str, float, float, float]]: ...
    def with_parameters(self, rows: NDArray[np.float64]) -> Creatures: ...
    def check_parameters(self, rows: NDArray[np.float64]) -> list[bool]: ...

@final
class Batch:
    def get_inputs(self) -> _Columns: ...
    def evaluate(self) -> _Columns: ...

@final
class Search:
    def __new__(
        cls, request: Request, components: list[Component], threads: int | None, listener: _Listener
    ) -> Self: ...
    @property
    def directory(self) -> Path: ...
    def is_finished(self) -> bool: ...
    def ask(self) -> Batch: ...
    def tell(self, batch: Batch, values: list[NDArray[np.float64]]) -> str: ...
    def close(self) -> None: ...

@final
class VectorEnv:
    def __new__(
        cls,
        creature: Creatures,
        terrains: _NamedHeights | None,
        world: _Settings,
        frame_skip: int,
        start_tilt: float,
        count: int,
        threads: int | None,
    ) -> Self: ...
    def get_sizes(self) -> tuple[int, int]: ...
    def reset(self, seeds: list[int | None]) -> NDArray[np.float32]: ...
    def step(self, actions: NDArray[np.float32]) -> _StepResult: ...
    def render(self, index: int) -> NDArray[np.uint8]: ...
    def has_ended(self) -> bool: ...
    def save_state(self) -> bytes: ...
    def restore_state(self, state: bytes) -> None: ...

def run_command(arguments: list[str]) -> int: ...
def parse_genomes(texts: list[str]) -> NDArray[np.uint8]: ...
def generate_courses() -> _NamedHeights: ...
def read_terrains(path: Path) -> tuple[_NamedHeights, str | None]: ...
def evaluate(
    creatures: Creatures, terrains: NDArray[np.float64], world: _Settings, threads: int | None
) -> _Columns: ...
def record_trajectory(
    creature: Creatures, terrain: NDArray[np.float64], world: _Settings
) -> tuple[NDArray[np.float64], str]: ...
def run_search(request: Request, components: list[Component], threads: int | None, listener: _Listener) -> Path: ...
def run_study(
    request: Request, runs: int | None, components: list[Component], threads: int | None, listener: _Listener
) -> None: ...
def read_status(directory: Path) -> str: ...
def read_table(directory: Path, what: str | None) -> bytes: ...
