"""The programs of order.cpp in NumPy, whose fastest `sort` is not stable."""

from typing import Any

import numpy as np
from peer_server import Formula


def sort(x: Any) -> Any:
    return (np.sort(x),)


def argsort(x: Any) -> Any:
    return (np.argsort(x, kind="stable"),)


def top_ten(x: Any) -> Any:
    chosen = np.flatnonzero(x >= np.partition(x, -10)[-10])
    indices = chosen[np.argsort(-x[chosen], kind="stable")[:10]]
    return x[indices], indices


PROGRAMS: dict[str, Formula] = {
    "order/sort": sort,
    "order/argsort": argsort,
    "order/sort_rows_of_9": sort,
    "order/sort_rows_of_1000": sort,
    "order/argsort_rows_of_9": argsort,
    "order/argsort_rows_of_1000": argsort,
    "order/top_k": top_ten,
    "order/median": lambda x: (np.median(x),),
}
