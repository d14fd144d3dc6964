"""Gymnasium environments, in which a policy sets the targets of a creature's joints."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._creatures import WALKER, Creature, CreatureSource, to_creatures
from ._episodes import convert_strings
from ._inputs import flatten_settings
from ._terrains import TerrainSet, to_named_heights

Floats: TypeAlias = NDArray[np.float32]

STEPS_PER_SECOND = 50
MAX_OBSERVATION = 512
"""The bound of the kernel's fixed-point numbers."""


def register_environments() -> None:
    # The environment checks the order of calls itself, so that `restore_state` can take the place of `reset`.
    gymnasium.register(
        "Ambler/Walker-v0",
        f"{__name__}:WalkerEnv",
        vector_entry_point=f"{__name__}:WalkerVectorEnv",
        order_enforce=False,
    )


class _Simulator:
    """The native environments, with the checks and the pickling that the single and the vector one share."""

    def __init__(
        self,
        count: int,
        *,
        threads: int | None = None,
        creature: CreatureSource = WALKER,
        terrain: TerrainSet = "rough",
        world: Mapping[str, float] | None = None,
        frame_skip: int = 1,
        start_tilt: float = 0.05,
        max_episode_steps: int | None = None,
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(
                f"{min(unknown)}: expected one of creature, terrain, world, frame_skip, start_tilt and threads"
            )
        self.count, self.is_seeded = count, False
        self._creature = Creature(creature)
        world_settings = flatten_settings({"world": world})
        if max_episode_steps is not None:
            world_settings.append(("world.episode_steps", str(max_episode_steps * frame_skip)))
        terrains = None if isinstance(terrain, str) and terrain == "rough" else to_named_heights(terrain)
        self._arguments = terrains, world_settings, frame_skip, start_tilt, count, threads
        self.native = _native.VectorEnv(to_creatures(self._creature), *self._arguments)
        self.action_size, observation_size = self.native.get_sizes()
        self.action_space = Box(-1, 1, (self.action_size,), np.float32)
        self.observation_space = Box(-MAX_OBSERVATION, MAX_OBSERVATION, (observation_size,), np.float32)
        self.render_fps = STEPS_PER_SECOND / frame_skip

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"native": self.native.save_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.native = _native.VectorEnv(to_creatures(self._creature), *self._arguments)
        self.native.restore_state(state["native"])

    def reset(self, seeds: Sequence[int | None], random: np.random.Generator) -> Floats:
        if len(seeds) != self.count or any(seed is not None and not 0 <= seed < 2**64 for seed in seeds):
            raise ValueError(f"seed: expected {self.count} of them, each from 0 to 2**64 - 1")
        if not self.is_seeded:
            seeds = [int(random.integers(2**63)) if seed is None else seed for seed in seeds]
        self.is_seeded = True
        return self.native.reset(list(seeds))

    def step(self, actions: ArrayLike, shape: tuple[int, ...]) -> "_native._StepResult":
        if not self.is_seeded:
            raise gymnasium.error.ResetNeeded("call reset before step")
        array = np.ascontiguousarray(actions, np.float32)
        if array.shape != shape:
            raise ValueError(f"actions: expected the shape {shape}, found {array.shape}")
        return self.native.step(array.reshape(self.count, -1))

    def restore_state(self, state: bytes) -> None:
        self.native.restore_state(state)
        self.is_seeded = True


def _check_render_mode(render_mode: str | None) -> str | None:
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f'render_mode: expected "rgb_array" or None, found {render_mode!r}')
    return render_mode


class WalkerEnv(gymnasium.Env[Floats, Floats]):
    """One creature on a course. The reward is the distance that its root moves to the right, in metres.

    An action has each joint's target angle, divided by π/2. An episode terminates when the creature finishes the course
    or the chasing line catches it, and is truncated at `episode_steps`. Its last `info` has the keys of `Outcomes`.

    Args:
        creature: A `Creature`, a dict of modules or a genome. Its controllers are not used.
        terrain: "rough", "flat", the name of a built-in course, a path, or heights. Each episode draws one of several.
        world: The settings of `[world]` that differ from the defaults.
        frame_skip: The number of physics steps, of 0.02 s, for which each action holds.
        start_tilt: The greatest random rotation of the creature at the start, in radians.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": STEPS_PER_SECOND}  # noqa: RUF012 (Gymnasium's interface)

    def __init__(self, render_mode: str | None = None, **parameters: Any) -> None:
        self.render_mode = _check_render_mode(render_mode)
        self._simulator = _Simulator(1, **parameters)
        self.action_space, self.observation_space = self._simulator.action_space, self._simulator.observation_space
        self.metadata = self.metadata | {"render_fps": self._simulator.render_fps}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        return self._simulator.reset([seed], self.np_random)[0], {}

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if self._simulator.native.has_ended():
            raise gymnasium.error.ResetNeeded("the episode has ended; call reset before step")
        observations, rewards, ended = self._simulator.step(action, (self._simulator.action_size,))
        if ended is None:
            return observations[0], rewards.item(), False, False, {}
        info = {key: values.item() for key, values in convert_strings(ended[1]).items()}
        return observations[0], rewards.item(), info["end"] != "timeout", info["end"] == "timeout", info

    def render(self) -> Any:
        return self._simulator.native.render(0) if self.render_mode else None

    def save_state(self) -> bytes:
        """The whole state, including the random stream of later episodes."""
        return self._simulator.native.save_state()

    def restore_state(self, state: bytes) -> None:
        """Restores a `state` of an environment with the same arguments, on any machine."""
        self._simulator.restore_state(state)


class WalkerVectorEnv(VectorEnv[Floats, Floats, NDArray[Any]]):
    """`num_envs` copies of `WalkerEnv`, which step together in SIMD lanes and without the interpreter lock.

    `reset(seed=s)` gives environment `i` the episodes of a `WalkerEnv` with the seed `s + i`. The step after an episode's
    end starts the next one. `threads` is by default one for each 64 environments, up to the cores allowed to the process.
    """

    metadata = WalkerEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, num_envs: int = 1, threads: int | None = None, render_mode: str | None = None, **parameters: Any
    ) -> None:
        self.num_envs, self.render_mode = num_envs, _check_render_mode(render_mode)
        self._simulator = _Simulator(num_envs, threads=threads, **parameters)
        self.single_action_space = self._simulator.action_space
        self.single_observation_space = self._simulator.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.metadata = self.metadata | {"render_fps": self._simulator.render_fps}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        if options:
            raise ValueError(f"options: expected none, as all environments reset together; found {list(options)}")
        seeds: Sequence[int | None]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seeds = range(int(seed), int(seed) + self.num_envs)
        else:
            seeds = [None] * self.num_envs if seed is None else seed
        return self._simulator.reset(seeds, self.np_random), {}

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        observations, rewards, ended = self._simulator.step(actions, (self.num_envs, self._simulator.action_size))
        terminated, truncated = np.zeros((2, self.num_envs), np.bool_)
        info: dict[str, Any] = {}
        if ended is not None:
            indices, columns = np.array(ended[0]), convert_strings(ended[1])
            terminated[indices], truncated[indices] = columns["end"] != "timeout", columns["end"] == "timeout"
            has_ended = terminated | truncated
            for key, values in columns.items():
                info[key], info[f"_{key}"] = np.zeros(self.num_envs, values.dtype), has_ended
                info[key][indices] = values
        return observations, rewards, terminated, truncated, info

    def render(self) -> Any:
        return tuple(map(self._simulator.native.render, range(self.num_envs))) if self.render_mode else None

    def save_state(self) -> bytes:
        """The whole state, including the random streams of later episodes."""
        return self._simulator.native.save_state()

    def restore_state(self, state: bytes) -> None:
        """Restores a `state` of a vector with the same arguments, on any machine and with any `threads`."""
        self._simulator.restore_state(state)
