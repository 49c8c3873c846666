"""Checks what no compiler does: the layers of includes, public comments and golden hashes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The includes that files under each folder must not have.
FORBIDDEN = {
    "include": r"jit/|runtime/",
    "jit": r"runtime/",
    "jit/(ir|math|kernel|support)": r"jit/(?!ir/|math/|kernel/|support/)",
    "jit/(interpreter|asmjit|llvm)": r"jit/(math|kernel|opencl)/",
    "runtime/(?!ops/)[a-z]+": r"runtime/ops/",
    "runtime/(graph|plan|stream|ranks)": r"jit/(interpreter|asmjit|llvm|opencl)/",
}

# Directives, declarations that define nothing, and the parts of a header that are not public.
NOT_PUBLIC = re.compile(
    r"^#(?:.*\\\n)*.*\n|^(?:class|struct) \w+;\n|^// .*\n"
    r"|^namespace (?:\w+::)?(detail|graph|ranks) \{\n(?s:.*?)^\}.*\1\n"
    r"|^ private:\n(?s:.*?)(?=^\};)",
    re.MULTILINE,
)
# A comment serves the declarations below it, up to an empty line or the end of a class's head.
UNCOMMENTED = re.compile(
    r"(?:\n\n| public:\n) {0,2}(?!namespace |using namespace |using \S+::\w+;)([a-zA-Z[].*)"
)

# The public headers whose functions compute, and do not only move elements.
HASHED = {"elementwise", "group", "math", "random", "reduce", "rows", "scan"}


def faults(path: Path) -> Iterator[str]:
    text = path.read_text()
    for folder, forbidden in FORBIDDEN.items():
        if re.match(f"{folder}/", str(path)):
            for line in re.finditer(f'#include "({forbidden}).*', text):
                yield f"breaks the layers: {line[0]}"
    if path.parts[0] == "include":
        for line in UNCOMMENTED.findall(NOT_PUBLIC.sub("", text)):
            yield f"has no /// comment: {line}"
        if path.stem in HASHED:
            golden = Path("test/golden/hashes.txt").read_text()
            for name in set(re.findall(r"(?:INGOT_API|inline) \S+ (\w+)\(", text)):
                if not re.search(f"^(integer_)?{name}[ _]", golden, re.MULTILINE):
                    yield f"{name} has no hash in test/golden"


if __name__ == "__main__":
    found = [f"{name}: {fault}" for name in sys.argv[1:] for fault in faults(Path(name))]
    sys.exit("\n".join(found) or 0)
