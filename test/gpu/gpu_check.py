"""Compiles the GPU form of every pattern for sm_90 and gfx90a, and checks what it takes."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from calibrate import calibrate
from compilers import Needs, Program
from sass import parse
from walk import Launch, Walk

ROW = "{:<24}{:>9}{:>14}{:>6}{:>7}{:>11}{:>7}{:>7}{:>13}{:>7}{:>7}"
HEADING = f"""{"":<24}{"":>9}  {"sm_90":-^50}  {"gfx90a":-^25}
""" + ROW.format(
    "", "launches", "instructions", "fma", "bytes", *("registers", "spills", "local") * 2
)


@dataclass
class Case:
    """A case on one target, as cases.cpp prints it."""

    name: str
    target: str
    elements: int
    most_instructions: float
    most_launches: int
    other_commands: int
    launches: list[Launch]


@dataclass
class Kernel:
    """The counts are for each element, with data taking the shorter way and the longer."""

    name: str
    launches: int
    needs: Needs | None = None
    shorter: float = 0
    longer: float = 0
    fma: float = 0
    global_bytes: float = 0


def record(recorder: Path, names: list[str]) -> Iterator[Case]:
    environment = {name: text for name, text in os.environ.items() if not name.startswith("INGOT_")}
    result = subprocess.run(
        [recorder, *names], stdout=subprocess.PIPE, env=environment | {"INGOT_CACHE_DIR": "off"}
    )
    if result.returncode != 0:
        sys.exit(f"{recorder} failed")
    for line in result.stdout.splitlines():
        fields = json.loads(line)
        yield Case(**fields | {"launches": [Launch(**each) for each in fields["launches"]]})


def count(kernel: Kernel, program: Program, launches: list[Launch], elements: int) -> str:
    """Fills in the counts, and gives the code with those of each instruction."""
    code, labels = parse(program.file(".sass").read_text(), launches[0].kernel)
    walk = Walk(code, labels)
    tally = walk.follow(launches, longer=False)
    other = walk.follow(launches, longer=True) if tally.data_decides else tally
    shorter, longer = tally.issues / elements, other.issues / elements
    kernel.global_bytes = tally.global_bytes / elements
    kernel.shorter, kernel.longer = shorter.sum(), longer.sum()
    kernel.fma = shorter[[each.name in ("FFMA", "DFMA") for each in code]].sum()
    names = {place: f"{name[2:-1]}:\n" for name, place in labels.items()}
    return "".join(
        f"{names.get(i, '')}{shorter[i]:10.5f}{longer[i]:10.5f}  {each.text}\n"
        for i, each in enumerate(code)
    )


def examine(folder: Path, tools: Path | None, case: Case) -> list[Kernel]:
    """Leaves each kernel's files in a folder of the case's name."""
    launches_of: dict[tuple[str, str], list[Launch]] = {}
    for launch in case.launches:
        launches_of.setdefault((launch.source, launch.kernel), []).append(launch)
    kernels: list[Kernel] = []
    for (source, name), launches in launches_of.items():
        kernel = Kernel(f"{len(kernels) + 1}_{name}", len(launches))
        stem = folder / case.name / kernel.name
        with Program(source, folder / "programs") as program:
            if case.target == "gfx90a":
                kernel.needs = program.for_gfx90a()[name]
                files = {".gfx90a.cl": ".cl", ".gfx90a": ".gfx90a"}
            elif tools is None:
                program.ptx()
                files = {".cl": ".cl", ".ptx": ".ptx"}
            else:
                kernel.needs = program.for_sm_90(tools)[name]
                stem.with_suffix(".sass").write_text(
                    count(kernel, program, launches, case.elements)
                )
                files = {".cl": ".cl", ".ptx": ".ptx"}
            for suffix, own in files.items():
                shutil.copy(program.file(own), stem.with_suffix(suffix))
        kernels.append(kernel)
    return kernels


def row(name: str, other_commands: int, nvidia: list[Kernel], amd: list[Kernel]) -> str:
    """Counts add up over the kernels, and of their needs the greatest is shown."""

    def needs(kernels: list[Kernel]) -> list[int | str]:
        known = [vars(kernel.needs).values() for kernel in kernels if kernel.needs]
        return [max(column) for column in zip(*known, strict=True)] or [""] * 3

    launches = f"{sum(kernel.launches for kernel in nvidia)}+{other_commands}".removesuffix("+0")
    shorter = sum(kernel.shorter for kernel in nvidia)
    if shorter == 0:
        return ROW.format(name, launches, "", "", "", *needs(nvidia), *needs(amd))
    ends = (shorter, sum(kernel.longer for kernel in nvidia))
    span = "-".join(dict.fromkeys(f"{x:.{2 if x < 10 else 1 if x < 100 else 0}f}" for x in ends))
    fma = f"{sum(kernel.fma for kernel in nvidia) / shorter:.0%}"
    moved = f"{sum(kernel.global_bytes for kernel in nvidia):.2f}"
    return ROW.format(name, launches, span, fma, moved, *needs(nvidia), *needs(amd))


def faults(case: Case, kernels: list[Kernel]) -> Iterator[str]:
    for kernel in kernels:
        if kernel.needs and kernel.needs.spills > 0:
            yield f"{kernel.name} has {kernel.needs.spills} bytes of spills or stack"
    if not kernels:
        yield "nothing was launched"
    if 0 < case.most_launches < len(case.launches):
        yield f"{len(case.launches)} launches are more than {case.most_launches}"
    instructions = sum(kernel.shorter for kernel in kernels)
    if 0 < case.most_instructions < instructions:
        yield f"{instructions:.1f} instructions an element are more than {case.most_instructions}"
    # Each of the bounded cases reads and writes every element, so less means a wrong walk.
    moved = sum(kernel.global_bytes for kernel in kernels)
    if case.most_instructions > 0 and instructions > 0 and moved < 0.95 * 8:
        yield f"the count is too low, since the way that it takes moves only {moved:.1f} bytes"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev gpu-check", description=__doc__)
    parser.add_argument("cases", nargs="*", help="those of test/gpu/cases.cpp; by default all")
    parser.add_argument("--kernels", action="store_true", help="also show a row for each kernel")
    parser.add_argument("--debian", action="store_true", help="do without NVIDIA's tools")
    for own in ("--recorder", "--tools", "--folder"):
        parser.add_argument(own, type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--jobs", type=int, default=1, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    cases = list(record(options.recorder, list(dict.fromkeys(options.cases))))
    pairs = list(zip(cases[: len(cases) // 2], cases[len(cases) // 2 :], strict=True))
    (options.folder / "programs").mkdir(parents=True, exist_ok=True)
    for case, _ in pairs:
        shutil.rmtree(options.folder / case.name, ignore_errors=True)
        (options.folder / case.name).mkdir()
    if not options.debian:
        calibrate(options.folder / "programs", options.tools)
    print(HEADING)
    found = []
    with ProcessPoolExecutor(options.jobs) as pool:
        task = partial(examine, options.folder, None if options.debian else options.tools)
        results = pool.map(task, [case for pair in pairs for case in pair])
        for pair in pairs:
            nvidia, amd = next(results), next(results)
            print(row(pair[0].name, pair[0].other_commands, nvidia, amd), flush=True)
            for kernel in nvidia if options.kernels else []:
                twins = [each for each in amd if each.name == kernel.name]
                print(row(f"  {kernel.name}", 0, [kernel], twins))
            for case, kernels in zip(pair, (nvidia, amd), strict=True):
                found += [f"{case.name} on {case.target}: {x}" for x in faults(case, kernels)]
    print("\n".join(["", *found]) if found else "\nAll bounds hold.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
