"""Runs the examples of docs/building.md, and compares its table with the package."""

import re
from pathlib import Path

import graft
from graft._ops import library

PAGE = (Path(__file__).resolve().parents[2] / "docs/building.md").read_text()


def test_the_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = re.findall("^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)
    names = {"__name__": "example"}
    for example in examples:
        exec(compile(example, "example.py", "exec"), names)
    assert capsys.readouterr().out == examples[-1].split("# ")[-1]


def test_the_table_lists_every_op():
    table = PAGE.split("| Family |")[1].split("\n\n")[0]
    listed = set()
    for _, family, names, _ in (row.split("|") for row in table.splitlines()[2:]):
        prefix = family.strip(" `") if "`" in family else "graft"
        listed |= {f"{prefix}.{name}" for name in re.findall(r"\w+", names)}
    modules = graft.linalg, graft.nn, graft.random
    exported = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    assert listed == exported | {f"graft.{name}" for name in library.__all__}
