"""Fourier transforms."""

from typing import Any

import numpy as np
from program import Array, Expected, Program, Refusal, Skip, Variable, draws


def transformed(name: str, a: Array, *arguments: Any) -> Expected:
    # NumPy gives f16 from irfft, and leaves the type alone if there is no axis to transform.
    plain = getattr(np.fft, name)(a.astype("f4") if a.dtype == "f2" else a, *arguments)
    real = np.result_type(plain.real.dtype, np.float32 if plain.dtype == "f2" else 1.0)
    is_real = name.startswith(("irfft", "hfft"))
    dtype = real if is_real else np.result_type(real, np.complex64)
    if a.size == 0:  # NumPy's irfft then reads past its input
        return Expected(np.zeros(plain.shape, dtype), np.finfo(real).tiny)
    magnitudes = np.abs(a.astype(np.clongdouble))
    if not np.max(magnitudes) < 1e30:
        raise Skip  # which elements an infinity reaches depends on the algorithm
    exact = getattr(np.fft, name)(a.astype(np.result_type(a, np.longdouble)), *arguments)
    # The sums may cancel, and their errors do not.
    scale = np.max(np.abs(getattr(np.fft, name)(magnitudes, *arguments)), initial=0)
    return Expected(exact.astype(dtype), 8 * np.finfo(real).eps * scale + np.finfo(real).tiny)


def signal(p: Program, name: str) -> Variable:
    takes_complex = not name.startswith(("rfft", "ihfft")) or p.one_in(20)
    return p.array(kinds="biuff" + "ccc" * takes_complex, rank=0 if p.one_in(20) else 1)


def length(p: Program) -> int:
    return p.choice([0, -2]) if p.one_in(20) else p.randint(1, 12)


def norm(p: Program) -> str:
    return "unitary" if p.one_in(30) else p.choice(["backward", "ortho", "forward"])


@draws("fft ifft rfft irfft hfft ihfft")
def along_one(p: Program, name: str) -> None:
    a = signal(p, name)
    n = None if p.one_in(2) else length(p)
    p.call(name, lambda *x: transformed(name, *x), a, n, p.axis(len(a.shape)), norm(p))


@draws("fftn ifftn rfftn irfftn fft2 ifft2 rfft2 irfft2")
def along_several(p: Program, name: str) -> None:
    def numpy(a: Array, s: Any, axes: Any, way: str) -> Expected:
        if way == "unitary":
            raise Refusal  # NumPy does not look at it if there is no axis
        return transformed(name, a, s, (-2, -1) if axes is None and "2" in name else axes, way)

    a = signal(p, name)
    count = p.randint(0, 3)
    axes = None if p.one_in(2) else tuple(p.axis(len(a.shape)) for _ in range(count))
    count += p.one_in(20)
    s = tuple(-1 if p.one_in(5) else length(p) for _ in range(count)) if p.one_in(2) else ()
    p.call(name, numpy, a, s or None, axes, norm(p))


@draws("fftfreq rfftfreq")
def frequencies(p: Program, name: str) -> None:
    def numpy(n: int, d: float) -> Any:
        if n < 1:
            raise Refusal  # NumPy's rfftfreq gives nothing for a negative length
        return getattr(np.fft, name)(n, d)

    p.call(name, numpy, length(p), p.choice([1.0, 0.1, -2.5, 0.0, 1 / 44100]))


@draws("fftshift ifftshift")
def shift(p: Program, name: str) -> None:
    def numpy(a: Array, axes: Any) -> Any:
        return a if a.ndim == 0 and axes in (None, ()) else getattr(np.fft, name)(a, axes)

    a = p.array()
    p.call(name, numpy, a, p.axes(len(a.shape)))
