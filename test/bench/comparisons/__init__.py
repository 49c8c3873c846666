"""The programs of this folder's C++ files in Python. Each returns a sequence of results."""

import importlib.util

from peer_server import Peer

from comparisons import cliffs, slices, slices_in_loops


def numpy_peer() -> Peer:
    return Peer(slices.PROGRAMS | cliffs.PROGRAMS)


def numba_peer() -> Peer:
    """Has no programs where Numba is not installed."""
    if importlib.util.find_spec("numba") is None:
        return Peer({})
    import numba

    return Peer({name: numba.njit(loops) for name, loops in slices_in_loops.PROGRAMS.items()})


PEERS = {"numpy": numpy_peer, "numba": numba_peer}
