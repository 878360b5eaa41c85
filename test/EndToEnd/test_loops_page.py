"""Runs the examples of docs/loops.md."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import tensorflow as tf

import graft

ROOT = Path(__file__).resolve().parents[2]


def read_blocks(language):
    page = (ROOT / "docs/loops.md").read_text()
    blocks = re.findall(f"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert blocks
    return blocks


@pytest.mark.parametrize("example", read_blocks("python"), ids=lambda text: text.split("(")[0])
def test_python_example(example, tmp_path, monkeypatch):
    # AutoGraph reads the source of the functions that it traces.
    path = tmp_path / "example.py"
    path.write_text(example)
    monkeypatch.chdir(tmp_path)
    exec(compile(example, path, "exec"), {"tf": tf, "graft": graft, "__name__": "example"})


def test_commands_print_what_the_page_shows(tmp_path):
    for source in read_blocks("mlir"):
        (tmp_path / source.split()[1]).write_text(source)
    environment = {**os.environ, "PATH": f"{ROOT / 'build/bin'}:{os.environ['PATH']}"}
    for step in "".join(read_blocks("console")).split("$ ")[1:]:
        command, shown = step.split("\n", 1)
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        printed = done.stdout + done.stderr
        assert done.returncode == int("error:" in shown), printed
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, printed, re.DOTALL), printed
