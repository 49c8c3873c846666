"""NVIDIA's machine code, as nvdisasm prints it, and what its integer instructions compute.

A register holds one number for each lane: 32 bits, 0 or 1 for a predicate, or UNKNOWN if it came
from memory or from floating-point work.
"""

import itertools
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Lanes: TypeAlias = NDArray[np.int64]
UNKNOWN = np.array([-1])
BITS = 0xFFFFFFFF

PREDICATE = re.compile(r"!?U?P[T0-6]$")
NO_RESULT = re.compile(
    "BAR|BREAK|BSSY|BSYNC|CCTL|DEPBAR|ENDCOLLECTIVE|ERRBAR|MEMBAR|NOP|RED[GS]?$|ST|WARPSYNC|YIELD"
)
DATA = re.compile("ATOM|D[AFMS]|F(?!LO|2I|SETP)|H[AMS]|I2FP|LD(?!C)|MATCH|REDUX|SHFL|VOTE")
COMPARISONS = {
    name.upper(): getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
JOINS = {"AND": 0xC0, "OR": 0xFC, "XOR": 0x3C}


@dataclass
class Instruction:
    text: str
    guard: str
    name: str
    options: list[str]
    operands: list[str]

    @cached_property
    def results(self) -> list[str]:
        """The operands that it writes: the first, and the predicates or register after that."""
        first, *rest = self.operands
        if self.name == "FCHK":
            return [first]
        if PREDICATE.match(first) or self.name.startswith("VOTE"):
            return self.operands[:2]
        return [first, *itertools.takewhile(PREDICATE.match, rest)]

    @cached_property
    def width(self) -> int:
        """How many registers its result takes."""
        wide = {"64", "WIDE", *{"F2I": ("S64", "U64"), "I2F": ("F64",)}.get(self.name, ())}
        if self.name in ("F2F", "FRND"):
            return 2 if self.options[:1] == ["F64"] else 1
        if "128" in self.options:
            return 4
        return 2 if wide & {*self.options} or re.match("D|CS2R", self.name) else 1

    @cached_property
    def global_bytes(self) -> int:
        """What a lane reads from global memory, or writes to it."""
        if self.name not in ("LDG", "STG", "ATOMG", "REDG"):
            return 0
        bits = [int(x.lstrip("US")) for x in self.options if re.fullmatch(r"[US]?\d+", x)]
        return bits[0] // 8 if bits else 4


def parse(listing: str, kernel: str) -> tuple[list[Instruction], dict[str, int]]:
    """A kernel's instructions, and the place of each label among them."""
    code: list[Instruction] = []
    labels = {}
    for line in listing.partition(f"\n.text.{kernel}:")[2].partition(".section")[0].splitlines():
        if line.endswith(":"):
            labels[f"`({line[:-1]})"] = len(code)
        elif found := re.match(r"\s+/\*\w+\*/\s+((?:@(\S+) )?([\w.]+)(.*?)) ?;", line):
            name, *options = found[3].split(".")
            operands = found[4].replace(".reuse", "").replace(",", " ").split()
            # Uniform instructions differ only in their registers.
            code.append(
                Instruction(found[1], found[2] or "PT", name.removeprefix("U"), options, operands)
            )
    return code, labels


def following(register: str, distance: int) -> str:
    """The register, or the word of the arguments, that comes so many later."""
    if distance == 0:
        return register
    if found := re.fullmatch(r"(.*R)(\d+)", register):
        return f"{found[1]}{int(found[2]) + distance}"
    if found := re.fullmatch(r"(c\[0x0\])\[(0x\w+)\]", register):
        return f"{found[1]}[{int(found[2], 16) + 4 * distance:#x}]"
    return register if "Z" in register else "-0x1" if register.startswith("-") else "0x0"


def signed(x: Lanes) -> Lanes:
    return x.astype(np.int32).astype(np.int64)


def top(x: Lanes) -> Lanes:
    return (x >> 32) & BITS


def by_table(table: int, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """The bitwise function with this truth table."""
    rows = [row for row in range(8) if table >> row & 1]
    terms = [(a if i & 4 else ~a) & (b if i & 2 else ~b) & (c if i & 1 else ~c) for i in rows]
    return reduce(operator.or_, terms, a & 0)


def logic(table: int, *inputs: Lanes) -> Lanes:
    """The same for predicates. It is known wherever the unknown ones make no difference."""
    guesses = [(np.maximum(x, 0), np.abs(x)) if x.min() < 0 else (x,) for x in inputs]
    first, *rest = (by_table(table, *each) & 1 for each in itertools.product(*guesses))
    return reduce(lambda a, b: np.where(a == b, a, -1), rest, first)


def count_bits(x: Lanes, of: Callable[[int], int]) -> Lanes:
    values, places = np.unique(x, return_inverse=True)
    return np.array([of(int(value)) for value in values])[places]


class Registers:
    """Also holds the special registers and the arguments, under their names in the code."""

    def __init__(self, values: dict[str, Lanes]) -> None:
        self.values = values
        self.values |= {name: np.array([0]) for name in ("RZ", "URZ", "SRZ", "0")}
        self.values |= {name: np.array([1]) for name in ("PT", "UPT")}
        self.sources: list[Lanes] = []

    def __getitem__(self, name: str) -> Lanes:
        if name in self.values:
            return self.values[name]
        if re.match("-?0x", name):
            return self.values.setdefault(name, np.array([int(name, 16) & BITS]))
        if name[0] not in "!~-":
            return UNKNOWN
        x = self[name[1:]]
        # Negating zero carries, as it does in the adder.
        return np.where(x < 0, x, {"!": 1, "~": BITS, "-": BITS + 1}[name[0]] - x)

    def read(self, name: str) -> Lanes:
        """An operand without which the result is unknown."""
        self.sources.append(self[name])
        return self.sources[-1]

    def read_pair(self, name: str) -> Lanes:
        if re.match("-[UR]", name):
            return -self.read_pair(name[1:])
        return self.read(name) | self.read(following(name, 1)) << 32

    def execute(self, instruction: Instruction, active: NDArray[np.bool_] | None) -> None:
        """In the active lanes, or in all."""
        if NO_RESULT.match(instruction.name):
            return
        names = []
        for name in instruction.results:
            width = 1 if PREDICATE.match(name) else instruction.width
            names += [following(name, i) for i in range(width)]
        if instruction.name == "R2P":
            names = [f"P{i}" for i in range(7) if int(instruction.operands[2], 16) >> i & 1]
        self.sources = []
        values = [] if DATA.match(instruction.name) else self.compute(instruction, names)
        lost = reduce(operator.or_, self.sources, np.array([0])) < 0
        guard = self[instruction.guard]
        for name, value in itertools.zip_longest(names, values[: len(names)], fillvalue=UNKNOWN):
            assert isinstance(name, str) and not isinstance(value, str)
            if name[-1] in "ZT":
                continue
            if self.sources and value is not UNKNOWN:
                value = np.where(lost, -1, value & BITS)
            if instruction.guard != "PT":
                value = np.where(guard == 0, self[name], np.where(guard < 0, -1, value))
            self.values[name] = value if active is None else np.where(active, value, self[name])

    def compute(self, instruction: Instruction, results: list[str]) -> list[Lanes]:
        options, read = instruction.options, self.read
        given = instruction.operands[len(instruction.results) :]

        def typed(x: Lanes) -> Lanes:
            return x if "U32" in options else signed(x)

        def carried_in(start: int) -> Lanes:
            return sum((read(name) for name in given[start:]), np.array([0]))

        def carrying(total: Lanes) -> list[Lanes]:
            return [total, np.minimum(top(total), 1), top(total) >> 1]

        def extreme(a: Lanes, b: Lanes) -> Lanes:
            return np.where((typed(a) < typed(b)) == read(given[-1]), a, b)

        match instruction.name:
            case "MOV" | "S2R" | "S2UR" | "R2UR" | "LDC" | "CS2R":
                if {"U8", "S8", "U16", "S16"} & {*options}:
                    return []
                return [self[following(given[0], i)] for i in range(len(results))]
            case "HFMA2" if given[:2] == ["-RZ", "RZ"] and "NAN" not in instruction.text:
                halves = np.array([float(given[3]), float(given[2])], np.float16)
                return [halves.view(np.uint32).astype(np.int64)]
            case "IADD3" | "VIADD":
                return carrying(carried_in(0))
            case "IMAD" if "WIDE" in options or "HI" in options:
                product = typed(read(given[0])) * typed(read(given[1]))
                total = product + self.read_pair(given[2]) + carried_in(3)
                carry = (total.view(np.uint64) < product.view(np.uint64)).astype(np.int64)
                return [total, top(total), carry] if "WIDE" in options else [top(total), carry]
            case "IMAD":
                return carrying((read(given[0]) * read(given[1]) & BITS) + carried_in(2))
            case "LEA":
                place = 3 if "HI" in options and "SX32" not in options else 2
                low = read(given[0].lstrip("-~"))
                whole = low | read(given[2]) << 32 if place == 3 else signed(low)
                whole = {"-": -whole, "~": ~whole}.get(given[0][0], whole) << read(given[place])
                part = top(whole) if "HI" in options else whole & BITS
                if given[0][0] == "-" and "HI" not in options:
                    part = np.where(part == 0, BITS + 1, part)
                return carrying(part + read(given[1]) + carried_in(place + 1))
            case "SHF":
                whole, by = read(given[0]) | read(given[2]) << 32, read(given[1])
                most = 64 if "U64" in options or "S64" in options else 32
                by = by % most if "W" in options else np.minimum(by, most)
                if "L" in options:
                    whole = whole << by
                elif "S32" in options or "S64" in options:
                    whole = whole >> by
                else:
                    whole = (whole.view(np.uint64) >> by.view(np.uint64)).view(np.int64)
                return [top(whole) if "HI" in options else whole]
            case "LOP3":
                bits = by_table(int(given[3], 16), *map(read, given[:3])) & BITS
                return [np.minimum(bits, 1) | read(given[4]), bits][-len(results) :]
            case "PLOP3":
                inputs = [self[name.removesuffix(".SIGN")] for name in given[:3]]
                for i in (i for i in range(3) if given[i].endswith(".SIGN")):
                    inputs[i] = inputs[i] >> 31
                return [logic(int(table, 16), *inputs) for table in given[3:]]
            case "ISETP" | "FSETP":
                holds = UNKNOWN
                if instruction.name == "ISETP":
                    a, b = self[given[0]], self[given[1]]
                    holds = COMPARISONS[options[0]](typed(a), typed(b)).astype(np.int64)
                    if "EX" in options:
                        low = self[given[3]]
                        holds = np.where(a == b, low, holds)
                    holds = np.where((a | b) < 0, -1, holds)
                table = next(JOINS[option] for option in options if option in JOINS)
                return [logic(table, holds, self[given[2]], self["PT"])]
            case "SEL":
                choice = self[given[2]]
                return [np.select([choice > 0, choice == 0], [self[given[0]], self[given[1]]], -1)]
            case "VIMNMX" | "VIMNMX3" | "IMNMX":
                return [reduce(extreme, map(read, given[:-1]))]
            case "VIADDMNMX":
                return [extreme(read(given[0]) + read(given[1]) & BITS, read(given[2]))]
            case "IABS":
                return [np.abs(signed(read(given[0])))]
            case "SGXT":
                spare = 64 - read(given[1])
                bits = read(given[0]) << spare >> spare
                return [bits & ~(-1 << 64 - spare) if "U32" in options else bits]
            case "BMSK":
                return [~(-1 << read(given[1])) << read(given[0])]
            case "PRMT":
                whole, picks = read(given[0]) | read(given[2]) << 32, read(given[1])
                bits = np.array([0])
                for i in range(4):
                    byte = whole >> 8 * (picks >> 4 * i & 7) & 255
                    bits = bits | np.where(picks >> 4 * i & 8, (byte >> 7) * 255, byte) << 8 * i
                return [bits]
            case "POPC":
                return [count_bits(read(given[0]), int.bit_count)]
            case "BREV":
                return [count_bits(read(given[0]) & BITS, lambda x: int(f"{x:032b}"[::-1], 2))]
            case "FLO":
                length = count_bits(read(given[0]), int.bit_length)
                return [np.where(length > 0, 32 - length if "SH" in options else length - 1, BITS)]
            case "P2R":
                bits = read(given[1]) & ~read(given[2]) if given[1] != "RZ" else self["RZ"]
                saved = [i for i in range(7) if int(given[2], 16) >> i & 1]
                return [sum((read(f"{given[0][:-1]}{i}") << i for i in saved), bits)]
            case "R2P":
                source, _, which = given[0].partition(".B")
                bits = read(source) >> 8 * int(which or 0)
                return [bits >> int(name[1]) & 1 for name in results]
            # An integer division starts from a reciprocal, and then corrects it.
            case "I2F" if "RP" in options:
                whole = self.read_pair(given[0]) if "U64" in options else read(given[0])
                near = whole.astype(np.float32)
                return [near.view(np.uint32).astype(np.int64) + (near.astype(np.int64) < whole)]
            case "MUFU" if options == ["RCP"]:
                real = read(given[0]).astype(np.uint32).view(np.float32)
                return [np.reciprocal(real).view(np.uint32).astype(np.int64)]
            case "F2I" if "U32" in options or "U64" in options:
                real = read(given[0]).astype(np.uint32).view(np.float32)
                whole = real.astype(np.uint64).view(np.int64)
                return [whole, top(whole)]
            case "I2F" | "MUFU" | "F2I" | "HFMA2":
                return []
        raise SystemExit(f"sass.py does not know the instruction {instruction.text}")
