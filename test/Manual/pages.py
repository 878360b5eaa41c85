"""Reads the manual's pages."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read_blocks(page):
    """Each block of code, after its language."""
    return BLOCK.findall(page.read_text())


def read_prose(page):
    return BLOCK.sub("", page.read_text())


def read_table(name, heading):
    """The rows of the table whose first column has this heading. A cell is its words in code."""
    text = (ROOT / "docs" / name).read_text()
    rows = text.split(f"\n| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    assert rows
    cells = (re.split(r"(?<!\\)\|", row)[1:-1] for row in rows)
    return [[re.findall("`([^`]+)`", cell) for cell in row] for row in cells]
