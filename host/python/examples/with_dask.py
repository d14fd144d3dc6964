"""The search of `with_pyribs.py`, with each batch split over a Dask cluster. The result is the same."""

from functools import partial

import numpy as np
from dask.distributed import Client, LocalCluster
from numpy.typing import NDArray
from with_pyribs import score, search

WORKERS = 2


def score_on(client: Client, solutions: NDArray[np.float64]) -> NDArray[np.float64]:
    # One large part for each worker keeps its vector lanes full.
    parts = client.map(score, np.array_split(solutions, WORKERS), threads=1)
    return np.concatenate(client.gather(parts))


if __name__ == "__main__":
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        search(partial(score_on, client))
