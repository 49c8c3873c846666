"""Compiles each mistake, and looks for its advice near the top of the compiler's complaint."""

import re
import subprocess
import sys
from collections.abc import Iterable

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
    "ig::scan(0, 0.0, a);": "start from ig::full",
    "ig::scan(0, a, 10);": "walk ig::arange(n)",
    "ig::while_loop(0, 0, 1, 10);": "start from ig::full",
    "b = a[0];": "write a(i)",
}
# Errors inside templates point at the header, so these are looked for in all that is said.
TEMPLATE_ADVICE = {
    "b = ig::compile([](ig::Array& x) { return x; })(a);": "by value or const reference",
    "ig::compile([](ig::Array x) { x += 1; })(a);": "returns an array",
    'b = ig::compile([](ig::Array x, auto) { return x; })(a, "same");': "capture anything else",
    "b = ig::compile([](ig::Array x) { return x; })(a(a > 0));": "write Array(a(mask))",
    "b = ig::scan([](auto c, auto) { return c; }, a, b).first;": "return std::pair{carry, y}",
}
FIRST_LINES = 6


def errors(compiler: str, include: str, mistakes: Iterable[str]) -> str:
    """What the compiler says of a program with one on each line from the third."""
    lines = ["#include <ingot/ingot.hpp>", "namespace ig = ingot;"]
    lines += [
        f"void f{i}(ig::Array& a, ig::Array& b) {{ {code} }}" for i, code in enumerate(mistakes)
    ]
    flags = ["-std=c++20", "-Wall", "-Werror", "-fsyntax-only", f"-I{include}", "-xc++", "-"]
    run = subprocess.run(
        [compiler, *flags], input="\n".join(lines), capture_output=True, text=True, check=False
    )
    return run.stderr


def complaints(compiler: str, include: str) -> dict[int, str]:
    """What the compiler says from its first error on each line."""
    text = errors(compiler, include, ADVICE)
    found: dict[int, str] = {}
    for error in re.finditer(r"^<stdin>:(\d+):\d+: error", text, re.MULTILINE):
        first = text[error.start() :].splitlines()[:FIRST_LINES]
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
        text = errors(compiler, sys.argv[1], TEMPLATE_ADVICE)
        for code, advice in TEMPLATE_ADVICE.items():
            if advice not in text:
                faults.append(f"{compiler} on `{code}` should say '{advice}'")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
