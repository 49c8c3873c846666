"""Compiles an OpenCL program for a GPU, and reads what each of its kernels takes."""

import fcntl
import hashlib
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

BUILTINS = Path(__file__).resolve().with_name("builtins.cl")
CLANG = [
    *("clang-19", "-x", "cl", "-cl-std=CL1.2", "-O3", "-S", "-w", "-nogpulib"),
    *("-cl-fp32-correctly-rounded-divide-sqrt", "-cl-no-stdinc", "-include", "opencl-c-base.h"),
    f"-DINGOT_BUILTINS=<{BUILTINS}>",
]
SM_90 = ["-target", "nvptx64-nvidia-nvcl", "-march=sm_90"]
SM_90 += ["-Xclang", "-target-feature", "-Xclang", "+ptx80"]
GFX90A = ["-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a"]


@dataclass
class Needs:
    """Spills are the bytes of a work-item's stack, with what else the compiler says it spilled."""

    registers: int
    spills: int
    local_bytes: int


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout + result.stderr


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    if found is None:
        raise SystemExit(f"expected {pattern} in what the compiler says:\n{text}")
    return int(found[1])


class Program:
    """Its files are named after all that they depend on, and are made only if they are missing."""

    def __init__(self, source: str, folder: Path) -> None:
        key = source + BUILTINS.read_text() + Path(__file__).read_text()
        self.source = source
        self.stem = folder / hashlib.sha256(key.encode()).hexdigest()[:12]

    def __enter__(self) -> Self:
        """Waits for any other process that is making the same files."""
        self.lock = self.file(".lock").open("w")
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        return self

    def __exit__(self, *_: object) -> None:
        self.lock.close()

    def file(self, suffix: str) -> Path:
        return self.stem.with_suffix(suffix)

    def assembly(self, target: list[str], suffix: str) -> str:
        if not self.file(suffix).exists():
            self.file(".cl").write_text(self.source)
            run(*CLANG, *target, self.file(".cl"), "-o", self.file(suffix))
        return self.file(suffix).read_text()

    def for_gfx90a(self) -> dict[str, Needs]:
        kernels = self.assembly(GFX90A, ".gfx90a").split("\n  - .agpr_count:")[1:]
        return {
            re.findall(r"\.symbol: +(\w+)", text)[0]: Needs(
                number(r"\.vgpr_count: +(\d+)", text),
                number(r"\.private_segment_fixed_size: +(\d+)", text)
                + 4 * number(r"\.vgpr_spill_count: +(\d+)", text),
                number(r"\.group_segment_fixed_size: +(\d+)", text),
            )
            for text in kernels
        }

    def ptx(self) -> str:
        """Clang leaves out the size of a work-group, by which ptxas budgets registers."""
        text = self.assembly(SM_90, ".ptx")
        for size, name in re.findall(r"reqd_work_group_size\((.*?)\).* void (\w+)", self.source):
            text = re.sub(rf"(\.entry {name}\([^)]*\))", rf"\1\n.reqntid {size}", text)
        return text

    def for_sm_90(self, tools: Path) -> dict[str, Needs]:
        if not self.file(".sass").exists():
            sized, cubin = self.file(".sized.ptx"), self.file(".cubin")
            sized.write_text(self.ptx())
            log = run(tools / "ptxas", "-v", "-arch=sm_90", sized, "-o", cubin)
            self.file(".log").write_text(log)
            self.file(".sass").write_text(run(tools / "nvdisasm", "--print-code", cubin))
        kernels = self.file(".log").read_text().split("Compiling entry function '")[1:]
        return {
            text.partition("'")[0]: Needs(
                number(r"Used (\d+) registers", text),
                max(number(r"(\d+) bytes stack", text), number(r"(\d+) bytes spill stores", text)),
                number(r"(\d+) bytes smem", text + " 0 bytes smem"),
            )
            for text in kernels
        }
