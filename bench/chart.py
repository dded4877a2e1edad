"""Draws the first table of docs/performance.md as docs/performance.svg."""

import itertools
import math
from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parent.parent / "docs"
COLOURS = ["#9ecae1", "#2171b5", "#fdae6b", "#d94801"]
LEFT, TOP, BAR, DOUBLING = 510, 40, 11, 130


def first_table(page: str) -> list[list[str]]:
    lines = itertools.dropwhile(lambda line: not line.startswith("|"), page.splitlines())
    rows = itertools.takewhile(lambda line: line.startswith("|"), lines)
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(table: list[list[str]]) -> str:
    heading, _, *rows = table
    height = TOP + len(rows) * BAR * (len(COLOURS) + 1)
    parts = [f'<rect width="800" height="{height + 30}" fill="white"/>']
    for column, colour in enumerate(COLOURS):
        parts.append(f'<rect x="{200 + 130 * column}" y="10" width="12" height="12" fill="{colour}"/>')
        parts.append(text(218 + 130 * column, 20, heading[1 + column]))
    for doublings in range(3):
        x = LEFT + doublings * DOUBLING
        parts.append(f'<path d="M{x} {TOP - 5}V{height}" stroke="#bbb"/>')
        parts.append(text(x, height + 15, f"{2**doublings}x", "middle"))
    for number, (name, *cells) in enumerate(rows):
        top = TOP + number * BAR * (len(COLOURS) + 1)
        parts.append(text(10, top + 2.4 * BAR, name))
        for column, (cell, colour) in enumerate(zip(cells, COLOURS, strict=True)):
            width = math.log2(float(cell.split()[0])) * DOUBLING
            parts.append(
                f'<rect x="{LEFT + min(width, 0):.0f}" y="{top + column * BAR}" width="{max(abs(width), 1):.0f}"'
                f' height="{BAR - 1}" fill="{colour}"/>'
            )
    size = f'width="800" height="{height + 30}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "performance.svg").write_text(chart(first_table((DOCS / "performance.md").read_text())))
