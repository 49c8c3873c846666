"""The programs of this folder's C++ files in Python. Each returns a sequence of results."""

import importlib.util
from collections.abc import Callable

from peer_server import Peer

from comparisons import cliffs, order, slices, slices_in_loops


def numpy_peer() -> Peer:
    return Peer(slices.PROGRAMS | cliffs.PROGRAMS | order.PROGRAMS)


def numba_peer(parallel: bool = False) -> Peer:
    """Has no programs where Numba is not installed."""
    if importlib.util.find_spec("numba") is None:
        return Peer({})
    import numba

    from comparisons import loops

    programs = {
        name: program.compiled(parallel)
        for name, program in loops.PROGRAMS.items()
        if program.has_prange or not parallel
    }
    if not parallel:
        programs |= {name: numba.njit(f) for name, f in slices_in_loops.PROGRAMS.items()}
    return Peer(programs)


PEERS: dict[str, Callable[[], Peer]] = {
    "numpy": numpy_peer,
    "numpy_avx2": lambda: Peer(order.PROGRAMS),
    "numba": numba_peer,
    "numba_prange": lambda: numba_peer(parallel=True),
}
