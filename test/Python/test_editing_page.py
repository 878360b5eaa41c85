"""Runs the examples of docs/editing.md, and compares its tables with the product."""

import os
import re
import subprocess
from pathlib import Path

import graft.editor as ge

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/editing.md").read_text()


def read_blocks(language):
    return re.findall(f"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def read_table(heading):
    rows = PAGE.split(f"| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return [[re.findall("`([^`]+)`", cell) for cell in row.split("|")[1:3]] for row in rows]


def run(command):
    path = {"PATH": f"{ROOT / 'build/bin'}:{os.environ['PATH']}"}
    return subprocess.check_output(command, shell=True, cwd=ROOT, env=os.environ | path, text=True)


def test_the_python_runs(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    exec("".join(read_blocks("python")), {"__name__": "example"})
    assert (tmp_path / "edited.pb").exists()


def test_the_command_prints_what_the_page_shows():
    [block] = read_blocks("console")
    command, shown = block.removeprefix("$ ").split("\n", 1)
    assert run(command) == shown


def test_each_module_has_the_names_that_are_listed():
    older = re.compile("swap$|matcher|reroute_(a2b|b2a)")
    for [module], names in read_table("Module"):
        assert set(names) == {name for name in getattr(ge, module).__all__ if not older.match(name)}


def test_each_pass_has_the_options_that_are_listed():
    usage = run("graft-opt --help")
    for [name], options in read_table("Pass"):
        section = re.search(rf"^( +){name} .*\n((?:\1 +--.*\n)*)", usage, re.MULTILINE)[2]
        assert set(re.findall(r"^ +--([\w-]+)", section, re.MULTILINE)) == {*options, "function"}
