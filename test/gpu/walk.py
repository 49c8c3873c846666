"""Counts the instructions that warps issue, by following a sample of work-groups through the code.

Positions, bounds and counters follow from a launch's arguments, and decide the branches that depend
on them. Every branch that depends on data goes the shorter way to the end, or else the longer.
"""

import heapq
import math
import random
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sass import Instruction, Lanes, Registers

WARP = 32
SAMPLED_GROUPS = 16
FIRST_ARGUMENT = 0x210
MOST_STEPS = 5_000_000
JUMPS = ("BRA", "CALL", "RET", "EXIT")
Mask: TypeAlias = NDArray[np.bool_]


@dataclass
class Launch:
    source: str
    kernel: str
    groups: list[int]
    size: list[int]
    arguments: str


@dataclass
class Tally:
    """An instruction that a warp issues counts for all its lanes, idle or not."""

    issues: NDArray[np.float64]
    global_bytes: float = 0
    data_decides: bool = False


def sample(launches: list[Launch]) -> tuple[Registers, Mask, NDArray[np.float64]]:
    """The lanes of some groups of each launch, those that exist, and what each warp stands for."""
    chance = random.Random(0)
    columns: dict[str, list[Lanes]] = {}
    exists, weights = [], []
    for launch in launches:
        groups, size = math.prod(launch.groups), math.prod(launch.size)
        count = min(groups, math.ceil(SAMPLED_GROUPS / len(launches)))
        lane = np.arange(math.ceil(size / WARP) * WARP)
        words = np.frombuffer(bytes.fromhex(launch.arguments), np.uint32).astype(np.int64)
        known = {f"c[0x0][{FIRST_ARGUMENT + 4 * i:#x}]": word for i, word in enumerate(words)}
        known["SR_LANEID"] = lane % WARP
        for part in range(count):
            start, end = groups * part // count, groups * (part + 1) // count
            places = (
                ("TID", lane, launch.size),
                ("CTAID", chance.randrange(start, end), launch.groups),
            )
            for name, place, extents in places:
                for i, axis in enumerate("XYZ"):
                    known[f"SR_{name}.{axis}"] = place // math.prod(extents[:i]) % extents[i]
            for name, value in known.items():
                columns.setdefault(name, []).append(np.broadcast_to(value, lane.shape))
            exists.append(lane < size)
            weights += [float(end - start)] * (len(lane) // WARP)
    values = {name: np.concatenate(parts) for name, parts in columns.items()}
    # What all lanes share is kept once.
    values = {name: x[:1] if (x == x[0]).all() else x for name, x in values.items()}
    return Registers(values), np.concatenate(exists), np.array(weights)


class Walk:
    def __init__(self, code: list[Instruction], labels: dict[str, int]) -> None:
        self.code = code
        self.labels = labels
        self.distances = self.distances_to_end()

    def target(self, place: int) -> int:
        jump = self.code[place]
        return len(self.code) if jump.name in ("EXIT", "RET") else self.labels[jump.operands[-1]]

    def distances_to_end(self) -> dict[int, int]:
        """The fewest instructions from each place to the end of the kernel or subroutine."""
        earlier: dict[int, list[int]] = {}
        for place, each in enumerate(self.code):
            returns = each.name == "CALL" and ".L_" not in each.text
            jumps = each.name in JUMPS and not returns
            if jumps:
                earlier.setdefault(self.target(place), []).append(place)
            if not jumps or each.guard != "PT" or (each.name == "BRA" and len(each.operands) > 1):
                earlier.setdefault(place + 1, []).append(place)
        distances: dict[int, int] = {}
        nearest = [(0, len(self.code))]
        while nearest:
            distance, place = heapq.heappop(nearest)
            if place not in distances:
                distances[place] = distance
                for before in earlier.get(place, []):
                    heapq.heappush(nearest, (distance + 1, before))
        return distances

    @np.errstate(all="ignore")  # idle lanes compute with anything
    def follow(self, launches: list[Launch], longer: bool) -> Tally:
        registers, exists, weights = sample(launches)
        tally = Tally(np.zeros(len(self.code)))
        waiting = {0: exists}
        # A loop that only data can end would never end on the longer way. So a lane goes that way
        # again only if a known branch has come between.
        known_branches = np.zeros(len(exists), np.int64)
        at_last_visit: dict[int, Lanes] = {}
        for _ in range(MOST_STEPS):
            if not waiting:
                return tally
            # Lanes that have parted meet again where the code says so.
            place = min(waiting, key=lambda at: (self.code[at].name in ("BSYNC", "BAR"), at))
            active = waiting.pop(place)
            issued = WARP * weights @ active.reshape(-1, WARP).any(axis=1)
            while (each := self.code[place]).name not in JUMPS:
                tally.issues[place] += issued
                if each.global_bytes > 0:
                    moving = (active & (registers[each.guard] != 0)).reshape(-1, WARP).sum(axis=1)
                    tally.global_bytes += each.global_bytes * weights @ moving
                registers.execute(each, active if waiting else None)
                place += 1
                if place in waiting or (waiting and self.code[place].name in ("BSYNC", "BAR")):
                    onward = [(place, active)]
                    break
            else:
                tally.issues[place] += issued
                taken = registers[each.guard]
                if each.name == "BRA" and len(each.operands) > 1:
                    other = registers["RZ" if "DIV" in each.options else each.operands[0]]
                    taken = np.where((taken == 0) | (other == 0), 0, np.minimum(taken, other))
                target = self.target(place)
                if each.name == "RET":
                    back = np.broadcast_to(registers[each.operands[0]], active.shape) // 16
                    onward = [(int(to), active & (back == to)) for to in np.unique(back[active])]
                else:
                    if (unknown := active & (taken < 0)).any():
                        tally.data_decides = True
                        last = at_last_visit.get(place, np.array([-1]))
                        at_last_visit[place] = np.where(unknown, known_branches, last)
                        is_shorter = self.distances[target] <= self.distances[place + 1]
                        detour = longer & (last != known_branches)
                        taken = np.where(unknown, detour != is_shorter, taken)
                    if each.guard != "PT":
                        known_branches += active & ~unknown
                    onward = [(target, active & (taken > 0)), (place + 1, active & (taken == 0))]
            for place, lanes in onward:
                if place < len(self.code) and lanes.any():
                    waiting[place] = lanes | waiting.get(place, False)
        raise SystemExit(f"the kernel {launches[0].kernel} does not seem to end")
