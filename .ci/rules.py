"""Checks what no compiler does: the layers of includes, public comments and golden hashes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Every folder of the library, lowest first. A file includes only from its own folder and from those
# before it. The executors come before jit/math, since they must know nothing but the IR.
LAYERS = [
    "include/ingot",
    "jit/support",
    "jit/ir",
    "jit/interpreter",
    "jit/asmjit",
    "jit/llvm",
    "jit/cache",
    "jit/threads",
    "jit/math",
    "jit/kernel",
    "jit/cpu",
    "jit/opencl",
    "runtime/memory",
    "runtime/device",
    "runtime/storage",
    "runtime/graph",
    "runtime/regions",
    "runtime/primitives",
    "runtime/plan",
    "runtime/exec",
    "runtime/evaluator",
    "runtime/ranks",
    "runtime/io",
    "runtime/ops",
    "runtime/tracing",
    "runtime/mpi",
]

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
HASHED = {
    "compile",
    "elementwise",
    "group",
    "loops",
    "math",
    "products",
    "quantile",
    "random",
    "reduce",
    "rows",
    "scan",
    "sort",
    "windows",
}
FUNCTION = re.compile(r"(?:INGOT_API|inline|^\[\[nodiscard\]\]) \S+ (\w+)\(", re.MULTILINE)
DETAIL = re.compile(
    r"^namespace (?:\w+::)?detail \{\n.*?^\}  // namespace \S*detail\n", re.M | re.S
)


def layer_of(path: str) -> int | None:
    folder = "/".join(re.sub("^ingot/", "include/ingot/", path).split("/")[:2])
    return LAYERS.index(folder) if folder in LAYERS and ".." not in path else None


def layer_faults(path: Path, text: str) -> Iterator[str]:
    own = layer_of(str(path))
    if own is None:
        yield "is in a folder that is not among the layers"
        return
    for line in re.finditer(r'^#\s*include (?:"|<(?=ingot/|jit/|runtime/))([^">]*).*', text, re.M):
        layer = layer_of(line[1])
        if layer is None or layer > own:
            yield f"breaks the layers: {line[0]}"


def faults(path: Path) -> Iterator[str]:
    text = path.read_text()
    if path.parts[0] not in {"test", "examples", "docs"}:
        yield from layer_faults(path, text)
    if path.parts[0] == "include":
        for line in UNCOMMENTED.findall(NOT_PUBLIC.sub("", text)):
            yield f"has no /// comment: {line}"
        if path.stem in HASHED:
            golden = Path("test/golden/hashes.txt").read_text()
            for name in set(FUNCTION.findall(DETAIL.sub("", text))):
                if not re.search(f"^(integer_)?{name}[ _]", golden, re.MULTILINE):
                    yield f"{name} has no hash in test/golden"


if __name__ == "__main__":
    found = [f"{name}: {fault}" for name in sys.argv[1:] for fault in faults(Path(name))]
    sys.exit("\n".join(found) or 0)
