"""Refills docs/performance.md and its chart from the saved output of `./dev bench --peers`.

A comment `<!-- TITLE -->` in the page is followed by the run's table whose title starts so.
"""

import argparse
import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
TABLE = r"((?:\|.*\n)+)"
PEERS = "Speed over the fastest peer"

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 130, 130, 50, 24  # of the chart, in pixels

Table = list[list[str]]


def tables_of(run: str) -> dict[str, Table]:
    def cells(line: str) -> list[str]:
        return [cell.strip() for cell in line.split("|")[1:-1]]

    return {
        title: [cells(line) for line in text.splitlines()]
        for title, text in re.findall(r"^(.+)\n\n" + TABLE, run, re.MULTILINE)
    }


def refilled(page: str, tables: dict[str, Table]) -> str:
    def replace(match: re.Match[str]) -> str:
        found = [table for title, table in tables.items() if title.startswith(match[1])]
        if not found:
            print(f"left as it was, since the run lacks it: {match[1]}")
            return match[0]
        text = "".join(f"| {' | '.join(row)} |\n" for row in found[0])
        return f"<!-- {match[1]} -->\n" + re.sub(r"([\d.]+) missed", r"**\1**", text)

    return re.sub(r"<!-- (.+) -->\n" + TABLE + "?", replace, page)


def chart(table: Table) -> str:
    """A bar from 1 to each ratio on a logarithmic axis, and a tick at its aim."""
    rows = [(row[0], row[2], float(row[4].split()[0]), float(row[5])) for row in table[2:]]
    powers = [math.log2(value) for _, _, *values in rows for value in values]
    low, high = min(math.floor(min(powers)), 0), max(math.ceil(max(powers)), 1)
    bottom = TOP + ROW * len(rows)

    def x(value: float) -> float:
        return round(LEFT + (math.log2(value) - low) / (high - low) * (WIDTH - LEFT - RIGHT), 1)

    def text(left: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{left}" y="{y}" text-anchor="{anchor}">{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 24, "Ingot's speed over the fastest peer; a tick marks each aim"),
    ]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts.append(f'<path d="M{x(tick)} {TOP - 8}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x(tick), bottom + 18, f"{tick:g}", "middle"))
    for number, (name, peer, ratio, aim) in enumerate(rows):
        y = TOP + ROW * number + ROW // 2
        colour = "#2b6cb0" if ratio >= aim else "#dd6b20"
        parts += [
            text(LEFT - 10, y + 4, name, "end"),
            f'<path d="M{x(1)} {y}H{x(ratio)}" stroke="{colour}" stroke-width="14"/>',
            f'<path d="M{x(aim)} {y - 10}v20" stroke="black" stroke-width="2"/>',
            text(round(x(max(ratio, aim, 1)) + 8), y + 4, f"{ratio:g} {peer}".strip()),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="a file with the benchmark's output")
    tables = tables_of(parser.parse_args().run.read_text())
    page = DOCS / "performance.md"
    page.write_text(refilled(page.read_text(), tables))
    if PEERS in tables:
        (DOCS / "performance.svg").write_text(chart(tables[PEERS]))


if __name__ == "__main__":
    main()
