"""Turns the C++ blocks of Markdown pages into one program, whose argument names the page to run.

Each block is a program or a function body. A `text` block right after it is what it must print. A
block marked `cpp excerpt` is not run, and must stand in the project's sources instead.
"""

import argparse
import re
from pathlib import Path

BLOCK = re.compile(
    r"^```cpp(?P<excerpt> excerpt)?\n(?P<code>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
ROOT = Path(__file__).resolve().parents[2]


def require_in_sources(code: str, place: str) -> None:
    wanted = "".join(code.split())
    for folder in ("runtime", "jit", "examples", "test"):
        if any(wanted in "".join(f.read_text().split()) for f in (ROOT / folder).rglob("*.?pp")):
            return
    raise SystemExit(f"{place}: no source file has this excerpt")


def program_for(pages: list[Path]) -> str:
    includes = {'#include "test/docs/snippet.hpp"'}
    definitions: list[str] = []
    rows: list[str] = []
    for page in pages:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start()) + 2
            if block["excerpt"]:
                require_in_sources(block["code"], f"{page}:{line}")
                continue
            includes.update(INCLUDE.findall(block["code"]))
            code = f'\n#line {line} "{page}"\n' + INCLUDE.sub("", block["code"])
            if "int main() {" in code:
                body = code.replace("int main() {", "void run() {")
            else:
                body = f"void run() {{{code}}}"
            name = f"snippet_{len(rows)}"
            definitions.append(f"namespace {name} {{{body}}}")
            output = f'R"output({block["output"]})output"' if block["output"] else "nullptr"
            rows.append(f'{{"{page.stem}", {line}, {name}::run, {output}}},')
    table = ["std::vector<Snippet> snippets() { return {", *rows, "}; }\n"]
    return "\n".join([*sorted(includes), *definitions, *table])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("pages", type=Path, nargs="+")
    arguments = parser.parse_args()
    arguments.output.write_text(program_for(arguments.pages))


if __name__ == "__main__":
    main()
