"""Scripted judges of shape, for `ambler breed structures --judge` at the default size.

scripted_judge.py TASTE          picks what it likes, so a page may get no pick
scripted_judge.py TASTE score    reads an exported population, and prints the fraction that it likes, and how
                                 many of those differ from each other in a tenth of their cells
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Whether each cell is solid, indexed [y, z, x].
Shape = NDArray[np.bool_]


def to_shape(candidate: dict[str, Any]) -> Shape:
    width, height, depth = candidate["size"]
    return np.array([block != "air" for block in candidate["blocks"]]).reshape(height, depth, width)


def is_pyramid(shape: Shape) -> bool:
    """No layer is larger than the one below it, and the top one is small but not empty."""
    areas = shape.sum(axis=(1, 2))
    return bool((np.diff(areas) <= 0).all() and 0 < 4 * areas[-1] < areas[0])


def is_bowl(shape: Shape) -> bool:
    """A floor, and an upper half with walls around an empty middle."""
    upper = shape[len(shape) // 2 + 1 :]
    walls = np.concatenate([upper[:, [0, -1], :].ravel(), upper[:, 1:-1, [0, -1]].ravel()])
    return bool(shape[0].mean() > 0.6 and upper[:, 2:-2, 2:-2].mean() < 0.05 and walls.mean() > 0.4)


def is_hourglass(shape: Shape) -> bool:
    """The middle layer is less than half as large as both the bottom and the top."""
    areas = shape.sum(axis=(1, 2))
    return bool(2 * areas[len(areas) // 2] < min(areas[0], areas[-1]))


def has_ledges(shape: Shape) -> bool:
    """Over 50 blocks have air above them, beside a block that rises higher. No feature of the estimator counts these."""
    padded = np.pad(shape[1:], ((0, 0), (1, 1), (1, 1)))
    is_beside_block = padded[:, :-2, 1:-1] | padded[:, 2:, 1:-1] | padded[:, 1:-1, :-2] | padded[:, 1:-1, 2:]
    return bool((shape[:-1] & ~shape[1:] & is_beside_block).sum() > 50)


TASTES: dict[str, Callable[[Shape], bool]] = {
    "pyramid": is_pyramid,
    "bowl": is_bowl,
    "hourglass": is_hourglass,
    "ledges": has_ledges,
}


def print_score(is_liked: Callable[[Shape], bool]) -> None:
    shapes = [to_shape(json.loads(line)) for line in sys.stdin]
    distinct: list[Shape] = []
    for shape in filter(is_liked, shapes):
        if all(10 * np.count_nonzero(shape ^ other) >= shape.size for other in distinct):
            distinct.append(shape)
    print(sum(map(is_liked, shapes)) / len(shapes), len(distinct))


def main(name: str, mode: str = "") -> None:
    if mode == "score":
        print_score(TASTES[name])
        return
    for line in sys.stdin:
        candidates = enumerate(json.loads(line)["candidates"])
        print(json.dumps([index for index, candidate in candidates if TASTES[name](to_shape(candidate))]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
