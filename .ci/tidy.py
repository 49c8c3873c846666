"""Runs clang-tidy on sources, several joined into one, so that shared headers are checked once.

Joining is only a short cut. Whenever it gives a finding, or does not compile, the files are checked
again in halves, and only what a single file gives is reported.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

MOST_LINES = 3000
# A formatted file declares its own names in the first column.
DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|enum|#define) (\w+)"
    r"|(?!namespace|BOOST_|INGOT_|template|static_assert)\w.*? [*&]*(\w+)(?:[({;\[]| =))",
    re.MULTILINE,
)
# These change what later files' headers mean.
SETS_UP_A_HEADER = re.compile(r"^#define .*\n+#include", re.MULTILINE)


@dataclass
class Group:
    """Files that have the same flags and declare different names."""

    flags: tuple[str, ...]
    is_open: bool
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    lines: int = 0


def flags_by_file(build: Path) -> dict[Path, tuple[str, ...]]:
    """The flags that matter to clang-tidy. Warnings are left to the build's own compiler."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        found[Path(entry["file"])] = tuple(
            word for word in words[1 : words.index("-o")] if not re.match(r"-W|-D\w+_EXPORTS", word)
        )
    return found


def gather(files: list[Path], build: Path) -> list[Group]:
    """The groups, longest first. A file that CMake does not know gets an example's flags."""
    known = flags_by_file(build)
    groups: list[Group] = []
    for file in sorted(files):
        text = file.read_text()
        flags = known.get(file) or known[Path("examples/mpi_heat.cpp").resolve()]
        names = {kind or other for kind, other in DECLARATION.findall(text)} - {"main"}
        lines = text.count("\n")
        joins = SETS_UP_A_HEADER.search(text) is None
        for group in groups:
            fits = group.flags == flags and group.lines + lines <= MOST_LINES
            if joins and group.is_open and fits and group.names.isdisjoint(names):
                break
        else:
            group = Group(flags, joins)
            groups.append(group)
        group.files.append(file)
        group.names |= names
        group.lines += lines
    return sorted(groups, key=lambda group: -group.lines)


def joined(files: list[Path]) -> str:
    """Their texts and not #includes, since some checks look only at the main file.

    The macro also makes readability-duplicate-include start afresh.
    """
    return "".join(
        f"#define main main_{number}\n{file.read_text()}#undef main\n"
        for number, file in enumerate(files)
    )


def findings(tidy: str, files: list[Path], flags: tuple[str, ...]) -> str:
    """What clang-tidy says of the files, which is nothing if they are clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as together:
        together.write(joined(files))
        together.flush()
        source = together.name if len(files) > 1 else files[0]
        folders = {f"-iquote{file.parent}" for file in files}
        result = subprocess.run(
            [tidy, "--quiet", "--config-file=.clang-tidy", source, "--", *flags, *folders, "-w"],
            capture_output=True,
            text=True,
            check=False,
        )
    if result.returncode == 0:
        return ""
    if len(files) == 1:
        return f"{result.stdout}{result.stderr}{tidy} failed on {source}\n"
    half = len(files) // 2
    apart = findings(tidy, files[:half], flags) + findings(tidy, files[half:], flags)
    if not apart:
        reason = result.stdout.partition("\n")[0].partition(" ")[2]
        print(f"slow: {files[0].name} to {files[-1].name} cannot be joined: {reason}", flush=True)
    return apart


def main() -> int:
    """Gives 1 if there is a finding."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tidy", required=True, help="the clang-tidy program")
    parser.add_argument("--build", type=Path, required=True, help="holds compile_commands.json")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="*")
    options = parser.parse_args()
    sources = [file.resolve() for file in options.files if file.suffix == ".cpp"]
    clean = True
    with ThreadPoolExecutor(options.jobs) as pool:
        groups = gather(sources, options.build)
        for text in pool.map(lambda each: findings(options.tidy, each.files, each.flags), groups):
            print(text, end="", flush=True)
            clean = clean and not text
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
