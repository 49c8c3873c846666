"""Holds the built-ins, the compilers and the walk to a kernel whose work Python can count."""

import struct
from collections.abc import Callable
from pathlib import Path

from compilers import Program
from sass import parse
from walk import Launch, Walk

GROUPS, SIZE, TRIPS = 3, 48, 13
FACTOR, DIVISOR = 0x9E3779B97F4A7C15, 0x3_0000_0007

# A work-item stores as many words as each of these gives for its own `x`, modulo TRIPS.
FORMULAS: dict[str, Callable[[int], int]] = {
    "mul_hi(x, factor)": lambda x: x * FACTOR >> 64,
    "x / divisor": lambda x: x // DIVISOR,
    "(uint)x % (uint)divisor": lambda x: x % 2**32 % 7,
    "clz(x >> x % 64) + popcount(x)": lambda x: 64 - (x >> x % 64).bit_length() + x.bit_count(),
    "min(x ^ factor, ~x) - (x << 9)": lambda x: min(x ^ FACTOR, 2**64 - 1 - x) - (x << 9),
    "max((long)x >> 40, -5l)": lambda x: max((x - (x >> 63 << 64)) >> 40, -5),
}
LOOP = "#pragma unroll 1\nfor (int n = (ulong)({}) % " + str(TRIPS) + "; n > 0; --n) out[n] = n;\n"
SOURCE = f"""#include INGOT_BUILTINS
__kernel void known(volatile __global uint* out, ulong factor, ulong divisor) {{
const ulong x = (get_group_id(0) * {SIZE} + get_local_id(0) + 1) * factor;
{"".join(map(LOOP.format, FORMULAS))}}}
"""


def calibrate(folder: Path, tools: Path) -> None:
    with Program(SOURCE, folder) as program:
        program.for_sm_90(tools)
    walk = Walk(*parse(program.file(".sass").read_text(), "known"))
    arguments = struct.pack("3Q", 0, FACTOR, DIVISOR).hex()
    tally = walk.follow([Launch(SOURCE, "known", [GROUPS, 1, 1], [SIZE, 1, 1], arguments)], False)
    values = [(item + 1) * FACTOR % 2**64 for item in range(GROUPS * SIZE)]
    expected = 4 * sum(formula(x) % 2**64 % TRIPS for formula in FORMULAS.values() for x in values)
    if tally.global_bytes != expected or tally.data_decides:
        raise SystemExit(f"the walk finds {tally.global_bytes} bytes in a kernel of {expected}")
