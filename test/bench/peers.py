"""Runs the workloads of workloads.cpp on another array library, when ingot_bench asks.

Each peer has a process of its own, all the cores and its default numerics. A call includes
allocating the result. peer_server.py has the requests.
"""

import argparse
import math
import os
import sys
from pathlib import Path
from typing import Any

import comparisons
import numpy as np
import products
from peer_server import Formula, Peer, serve

HEAT_STEPS = 10
PAIRS = 2**26
INSIDE = np.s_[1:-1, 1:-1]


def triad(a: Any, b: Any, c: Any) -> Any:
    return a * b + c


def smoothed(u: Any) -> Any:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def smooth_in_place(u: Any) -> Any:
    u[INSIDE] = smoothed(u)
    return u


def heat_from(step: Formula) -> Formula:
    def heat(u: Any) -> Any:
        for _ in range(HEAT_STEPS):
            u = step(u)
        return u

    return heat


def formulas_in(xp: Any, special: Any, draw_pairs: Formula) -> dict[str, Formula]:
    """All but `heat`, for a library whose names follow NumPy's and scipy.special's."""

    def normal_cdf(x: Any) -> Any:
        return 0.5 + 0.5 * special.erf(x * 0.70710678)

    def black_scholes(spot: Any, strike: Any, years: Any) -> Any:
        spread = 0.3 * xp.sqrt(years)
        d1 = (xp.log(spot / strike) + 0.065 * years) / spread
        return spot * normal_cdf(d1) - strike * xp.exp(-0.02 * years) * normal_cdf(d1 - spread)

    def softmax(x: Any) -> Any:
        e = xp.exp(x - xp.amax(x, axis=1, keepdims=True))
        return e / xp.sum(e, axis=1, keepdims=True)

    def monte_carlo(*state: Any) -> Any:
        x, y = draw_pairs(*state)
        return xp.count_nonzero(x * x + y * y < 1)

    return {
        "sum": lambda x: xp.sum(x),
        "triad": triad,
        "distance": lambda x, y: xp.sum(xp.square(x - y)),
        "variance": lambda x: xp.var(x, correction=0),
        "column_sum": lambda x: xp.sum(x, axis=0),
        "black_scholes": black_scholes,
        "softmax": softmax,
        "monte_carlo": monte_carlo,
        "cumsum": lambda x: xp.cumsum(x, 0),
        "erfinv": lambda x: special.erfinv((x - 1) * 1.999),
        "lgamma": lambda x: special.gammaln(x * 10),
        "small": triad,
    }


def numpy_peer() -> Peer:
    import scipy.special

    generator = np.random.default_rng(1)
    formulas = formulas_in(np, scipy.special, lambda: generator.random((2, PAIRS), np.float32))
    return Peer(formulas | {"heat": heat_from(smooth_in_place)})


def numexpr_peer() -> Peer:
    from numexpr import evaluate

    def fused_triad(a: Any, b: Any, c: Any) -> Any:
        return evaluate("a * b + c", {"a": a, "b": b, "c": c})

    return Peer(
        {
            "sum": lambda x: evaluate("sum(x)", {"x": x}),
            "triad": fused_triad,
            "distance": lambda x, y: evaluate("sum((x - y) ** 2)", {"x": x, "y": y}),
            "small": fused_triad,
        }
    )


def numba_peer() -> Peer:
    """Explicit parallel loops, free to reassociate, which is how Numba is made fast."""
    import numba

    parallel = numba.njit(parallel=True, fastmath=True)

    def total(x: Any) -> Any:
        result = np.float32(0)
        for i in numba.prange(len(x)):
            result += x[i]
        return result

    def distance(x: Any, y: Any) -> Any:
        result = np.float32(0)
        for i in numba.prange(len(x)):
            gap = x[i] - y[i]
            result += gap * gap
        return result

    def heat(old: Any) -> Any:
        rows, columns = old.shape
        new = old.copy()
        for _ in range(HEAT_STEPS):
            for i in numba.prange(1, rows - 1):
                for j in range(1, columns - 1):
                    around = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
                    new[i, j] = np.float32(0.25) * around
            old, new = new, old
        return old

    def lgamma(x: Any) -> Any:
        result = np.empty_like(x)
        for i in numba.prange(len(x)):
            result[i] = math.lgamma(np.float32(10) * x[i])
        return result

    loops: dict[str, Formula] = {
        "sum": total,
        "triad": triad,
        "distance": distance,
        "heat": heat,
        "lgamma": lgamma,
    }
    return Peer({name: parallel(f) for name, f in loops.items()} | {"small": numba.njit(triad)})


def jax_peer() -> Peer:
    import jax
    import jax.scipy.special

    def draw_pairs(key: Any) -> Any:
        return [jax.random.uniform(half, (PAIRS,)) for half in jax.random.split(key)]

    plain = formulas_in(jax.numpy, jax.scipy.special, draw_pairs)
    formulas = {name: jax.jit(f) for name, f in plain.items()}
    # The key is an argument, so that the compiler cannot draw the numbers in advance.
    formulas["monte_carlo"] = jax.tree_util.Partial(formulas["monte_carlo"], jax.random.key(1))
    formulas["heat"] = heat_from(jax.jit(lambda u: u.at[INSIDE].set(smoothed(u))))
    return Peer(formulas, jax.numpy.asarray, jax.block_until_ready)


def torch_peer() -> Peer:
    import torch
    from torch._inductor import cpu_vec_isa

    if not cpu_vec_isa.pick_vec_isa():
        raise RuntimeError("torch.compile cannot vectorise here, so its times would mislead")
    plain = formulas_in(torch, torch.special, lambda: (torch.rand(PAIRS), torch.rand(PAIRS)))
    formulas = {name: torch.compile(f, dynamic=False) for name, f in plain.items()}
    formulas["heat"] = heat_from(torch.compile(smooth_in_place))
    return Peer(formulas, torch.from_numpy)


PEERS = {
    "numpy": numpy_peer,
    "numexpr": numexpr_peer,
    "numba": numba_peer,
    "jax": jax_peer,
    "torch": torch_peer,
}
SUITES = {"workloads": PEERS, "comparisons": comparisons.PEERS, "products": products.PEERS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=[*PEERS, "numba_prange"])
    parser.add_argument("programs", choices=SUITES, help="the workloads, or a folder of programs")
    arguments = parser.parse_args()
    # These two, which OpenBLAS reads as it loads, would hold it to an older processor's kernel.
    overrides = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}
    environment = {name: value for name, value in os.environ.items() if name not in overrides}
    # The kernels that conda-forge's PyTorch compiles call SLEEF without linking it.
    sleef = Path(sys.prefix, "lib", "libsleef.so")
    if sleef.exists():
        environment["LD_PRELOAD"] = str(sleef)
    if environment != dict(os.environ):
        os.execve(sys.executable, sys.orig_argv, environment)
    serve(arguments.peer.removesuffix("_prange"), SUITES[arguments.programs][arguments.peer])


if __name__ == "__main__":
    main()
