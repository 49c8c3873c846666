"""Compiles each mistake, and looks for its advice near the top of the compiler's complaint."""

import re
import subprocess
import sys

ADVICE = {
    "a.astype(ig::f64);": "nodiscard",
    "ig::exp(a);": "nodiscard",
    "ig::sum(a, 0);": "nodiscard",
    "a(0);": "nodiscard",
    "b = ig::max(a, b);": "write ig::maximum(a, b)",
    "b = ig::min(a, 0.5);": "write ig::minimum(a, b)",
    "auto s = a(0); s = b;": "write a(i) = x",
    "auto s = a(0); s = a(1);": "write a(i) = x",
    "auto s = a(0); s += 1;": "write a(i) += x",
    "auto s = a(a > 0); s = 1;": "write a(m) = x",
    "a(0)(1) = 2;": "as in a(i, j) = x",
    "a = 0;": "write a(ig::ellipsis) = x",
    "b = a[0];": "write a(i)",
}
FIRST_LINES = 6


def complaints(compiler: str, include: str) -> dict[int, str]:
    """What the compiler says from its first error on each line of one program."""
    lines = ["#include <ingot/ingot.hpp>", "namespace ig = ingot;"]
    lines += [
        f"void f{i}(ig::Array& a, ig::Array& b) {{ {code} }}" for i, code in enumerate(ADVICE)
    ]
    flags = ["-std=c++20", "-Wall", "-Werror", "-fsyntax-only", f"-I{include}", "-xc++", "-"]
    run = subprocess.run(
        [compiler, *flags], input="\n".join(lines), capture_output=True, text=True, check=False
    )
    found: dict[int, str] = {}
    for error in re.finditer(r"^<stdin>:(\d+):\d+: error", run.stderr, re.MULTILINE):
        first = run.stderr[error.start() :].splitlines()[:FIRST_LINES]
        found.setdefault(int(error[1]) - 3, "\n".join(first))
    return found


def main() -> None:
    faults = []
    for compiler in sys.argv[2:]:
        said = complaints(compiler, sys.argv[1])
        for number, (code, advice) in enumerate(ADVICE.items()):
            text = said.get(number, "nothing")
            if advice not in text:
                faults.append(f"{compiler} on `{code}` should say '{advice}', but says:\n{text}")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
