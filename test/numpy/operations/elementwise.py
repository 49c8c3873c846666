"""Element-wise functions."""

from typing import Any

import differences as differ
import numpy as np
from program import Array, Expected, Program, draws


@draws("square negative positive abs sign floor ceil trunc isnan isinf isfinite")
@draws("logical_not bitwise_invert flatten transpose flatnonzero")
def unary(p: Program, name: str) -> None:
    p.call(name, np.ravel if name == "flatten" else getattr(np, name), p.array())


@draws("round")
def nearest(p: Program, name: str) -> None:
    p.call(name, differ.rounded, p.array())


@draws("eval", 4)
def evaluate(p: Program, name: str) -> None:
    p.call(name, lambda a: a, p.array())


@draws("reciprocal sqrt")
def exact_real(p: Program, name: str) -> None:
    p.call(name, lambda a: getattr(np, name)(*differ.in_f64(a)), p.array())


@draws("signbit")
def signbit(p: Program, name: str) -> None:
    p.call(name, lambda a: np.signbit(differ.without_nan(a)), p.array())


@draws("frexp")
def frexp(p: Program, name: str) -> None:
    p.call(name, lambda a, i: np.frexp(*differ.in_f64(a))[i], p.array(), p.one_in(2))


@draws("astype", 6)
def astype(p: Program, name: str) -> None:
    p.call(name, lambda a, t: differ.converted(a, t).astype(t), p.array(), p.dtype())


@draws("bitcast")
def bitcast(p: Program, name: str) -> None:
    a = p.array(kinds="iuf")
    dtype = np.dtype(f"{p.choice('iuf' if a.value.itemsize > 1 else 'iu')}{a.value.itemsize}")
    p.call(name, lambda a, t: differ.without_nan(differ.without_nan(a).view(t)), a, dtype)


def operands(p: Program, count: int, kinds: str = "biuff") -> list[Any]:
    a = p.array(kinds=kinds)
    others = [p.operand(a.shape, kinds) for _ in range(count - 1)]
    return p.sample(differ.beside_booleans(a, *others), count)


@draws("add subtract multiply divide floor_divide remainder fmod", 3)
@draws("equal not_equal less less_equal greater greater_equal", 2)
def binary(p: Program, name: str) -> None:
    p.call(name, getattr(np, name), *operands(p, 2))


@draws("logical_and logical_or logical_xor")
def logical(p: Program, name: str) -> None:
    p.call(name, lambda *x: getattr(np, name)(*map(differ.as_truth, x)), *operands(p, 2))


@draws("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift")
def bitwise(p: Program, name: str) -> None:
    p.call(name, getattr(np, name), *operands(p, 2, "biuf" if p.one_in(8) else "biu"))


@draws("minimum maximum", 2)
def extreme(p: Program, name: str) -> None:
    p.call(name, lambda *x: differ.either_zero(getattr(np, name)(*x), *x), *operands(p, 2))


@draws("clip", 4)
def clip(p: Program, name: str) -> None:
    a = p.array()
    bounds = [p.operand(a.shape) for _ in range(2)]
    p.call(
        name, lambda *x: differ.either_zero(np.clip(*x), *x), *differ.beside_booleans(a, *bounds)
    )


@draws("where", 4)
def where(p: Program, name: str) -> None:
    def numpy(condition: Array, *x: Any) -> Array:
        return np.where(condition, *(differ.checked_number(y, np.result_type(*x)) for y in x))

    a = p.array()
    choices = p.sample(differ.beside_booleans(a, p.operand(a.shape)), 2)
    p.call(name, numpy, p.array(p.broadcastable(a.shape), "bbbif"), *choices)


@draws("fma", 3)
def fma(p: Program, name: str) -> None:
    def numpy(*x: Any) -> Any:
        dtype = np.result_type(*x)
        a, b, c = (np.asarray(y, np.int8 if dtype.kind == "b" else dtype) for y in x)
        if dtype.kind != "f":
            return a * b + c
        product = np.abs(a.astype(np.longdouble) * b)
        return differ.accurate(lambda a, b, c: a * b + c, dtype, [a, b, c], 0, product / 1024)

    p.call(name, numpy, *operands(p, 3))


@draws("copysign nextafter")
def signed(p: Program, name: str) -> None:
    def numpy(a: Any, b: Any) -> Array:
        x, y = differ.in_f64(a, differ.without_nan(b))
        return np.copysign(x, y) if name == "copysign" else differ.nextafter(x, y)

    p.call(name, numpy, *operands(p, 2))


@draws("ldexp")
def ldexp(p: Program, name: str) -> None:
    a = p.array()
    exponent = p.array(p.broadcastable(a.shape), "i")
    p.call(name, lambda a, n: np.ldexp(*differ.in_f64(a), n), a, exponent)


def inexact(name: str, *x: Any) -> Expected:
    def function(*wide: Array) -> Array:
        # glibc's powl gives infinity for -infinity to the power -2^63.
        plain = getattr(np, name)(*(y.astype(float) for y in wide))
        return np.where(np.isinf(wide[0]), plain, getattr(np, name)(*wide))

    dtype = getattr(np, name)(*differ.in_f64(*x)).dtype
    bound = (8, 1) if name == "logaddexp" else (1.5, 0)
    return differ.accurate(function, dtype, [np.asarray(y, dtype) for y in x], *bound)


@draws("exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan")
@draws("sinh cosh tanh asinh acosh atanh")
def elementary(p: Program, name: str) -> None:
    p.call(name, lambda a: inexact(name, a), p.array())


@draws("hypot atan2 logaddexp")
def elementary_of_two(p: Program, name: str) -> None:
    p.call(name, lambda *x: inexact(name, *x), *operands(p, 2))


@draws("pow", 2)
def power(p: Program, name: str) -> None:
    def numpy(a: Any, b: Any) -> Any:
        if np.result_type(a, b).kind == "f":
            return inexact(name, a, b)
        return np.pow(a, differ.exponent(b))

    p.call(name, numpy, *operands(p, 2))
