"""Terrains and modular creatures, evolved with the same bits on every machine.

`evaluate` and `trajectory` run episodes, of genomes or of a `Creature`. `run`, `resume` and `study` run Ambler's own
search, `Search` lets a program own its loop, and `Run` reads the results. If Gymnasium is installed, importing this
package registers the environment "Ambler/Walker-v0".

Bad input raises `ValueError`, and a run that fails `RuntimeError`. Every long call releases the interpreter lock.
"""

from importlib.util import find_spec

from ._components import Measure
from ._creatures import WALKER, Creature, CreatureBatch
from ._episodes import Episodes, Outcomes, Trajectory, evaluate, trajectory
from ._native import GENOME_BYTES, PHYSICS_VERSION, TERRAIN_POINTS, VERSION
from ._runs import Run, resume, run, study
from ._search import Batch, Search
from ._terrains import generate_courses, read_terrains

if find_spec("gymnasium"):
    from . import envs

    envs.register_environments()

__version__ = VERSION

__all__ = [
    "GENOME_BYTES",
    "PHYSICS_VERSION",
    "TERRAIN_POINTS",
    "WALKER",
    "Batch",
    "Creature",
    "CreatureBatch",
    "Episodes",
    "Measure",
    "Outcomes",
    "Run",
    "Search",
    "Trajectory",
    "evaluate",
    "generate_courses",
    "read_terrains",
    "resume",
    "run",
    "study",
    "trajectory",
]
