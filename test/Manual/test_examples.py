"""Runs each page's blocks of code, in order and in one folder.

| A block | Must |
|---|---|
| `python` | Run, after the page's earlier ones. `print(x)  # text` must print the text. |
| `sh` | Run, unless its first command is `SLOW` |
| `console` | Print what follows each `$ command`. `...` stands for any text. |
| `mlir` | Verify |
| With a path as its first comment | Be a part of that file, however it is spaced |
| With a file's name there | Nothing: it is saved, for the commands below it |
| Of no language | Nothing: it is a picture or a message |
"""

import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from pages import PAGES, ROOT, read_blocks

# These build, install or measure the whole project. scripts/release-check tries the builds.
SLOW = re.compile("benchmarks/run|scripts/|pip |cmake .*build-runtime")


def run_shell(commands):
    return subprocess.run(
        ["bash", "-eo", "pipefail", "-c", commands],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


class Reader:
    def __init__(self, capsys):
        self.capsys = capsys
        self.names = {"__name__": "example"}

    def follow(self, language, code):
        named = re.match(r"(?://|#) (\S+\.\w+)\n", code)
        if named and "/" in named[1]:
            quoted = "".join(code[named.end() :].split())
            assert quoted in "".join((ROOT / named[1]).read_text().split()), code
        elif named:
            Path(named[1]).write_text(code)
        elif language:
            assert hasattr(self, language), f"nothing checks this block:\n{code}"
            getattr(self, language)(code)

    def python(self, code):
        # AutoGraph reads the source of the functions that it traces.
        path = Path(tempfile.mkdtemp(dir=Path.cwd())) / "example.py"
        path.write_text(code)
        self.capsys.readouterr()
        exec(compile(code, path, "exec"), self.names)
        printed = self.capsys.readouterr().out
        for shown in re.findall(r"^ *print\(.*\)  # (.*)", code, re.MULTILINE):
            assert shown in printed

    def sh(self, code):
        for script in re.findall(r"^(?:benchmarks|scripts)/\S+", code, re.MULTILINE):
            assert (ROOT / script).exists()
        if not SLOW.match(code):
            done = run_shell(code)
            assert done.returncode == 0, code + done.stdout

    def console(self, code):
        for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            done = run_shell(command)
            assert done.returncode == int("error:" in shown), step + done.stdout
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
            assert re.fullmatch(pattern, done.stdout, re.DOTALL), f"{command}\n{done.stdout}"

    def mlir(self, code):
        subprocess.run(["graft-opt", "-o", "/dev/null"], input=code, text=True, check=True)


# The reference's examples are fragments, which come from the ops' definitions.
@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem != "op-reference"], ids=lambda page: page.stem
)
def test_the_examples_do_as_the_page_says(page, readers_folder, capsys):
    reader = Reader(capsys)
    for language, code in read_blocks(page):
        reader.follow(language, code)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "print(1)  # 2\n"),
        ("sh", "false | true\n"),
        ("sh", "scripts/absent\n"),
        ("console", "$ echo 1\n2\n"),
        ("cpp", "// lib/Precompiled.h\nint absent;\n"),
        ("cpp", "int unchecked;\n"),
    ],
)
def test_a_wrong_example_fails(language, code, readers_folder, capsys):
    with pytest.raises(AssertionError):
        Reader(capsys).follow(language, code)
