"""The manual's tables list what the product has."""

import inspect
import re
import subprocess

import pytest
from pages import PAGES, read_table

import graft
import graft.editor as ge
from graft._ops import library

MANUAL = "".join(page.read_text() for page in PAGES)


def output_of(*command):
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize(
    ("tool", "page"),
    [
        ("graft-compile", "importing.md"),
        ("graft-run", "running.md"),
        ("graft-records", "records.md"),
    ],
)
def test_a_tool_has_the_flags_that_are_listed(tool, page):
    listed = {re.split("[= ]", flag)[0] for flags, _ in read_table(page, "Flag") for flag in flags}
    offered = set(re.findall(r"^  (--?[a-z0-9-]+)", output_of(tool, "--help"), re.MULTILINE))
    assert listed == offered - {"--help", "--version"}


def test_every_keyword_of_compile_is_mentioned():
    keywords = list(inspect.signature(graft.compile).parameters)[1:]
    assert not [name for name in keywords if not re.search(f"`{name}[`=]", MANUAL)]


def test_every_name_and_option_of_records_is_mentioned():
    names = [*graft.records.__all__, *graft.records._reading.Options.__annotations__]
    assert not [name for name in names if not re.search(rf"[`.]{name}[`=(]", MANUAL)]


def test_every_public_pass_is_mentioned():
    passes = set(re.findall("--tg-[a-z0-9-]+", output_of("graft-opt", "--help")))
    assert passes == set(re.findall("--tg-[a-z0-9-]+", MANUAL))


def test_tracing_has_the_ops_that_are_listed():
    listed = set()
    for family, names in read_table("tracing.md", "Family"):
        listed |= {f"{family[0] if family else 'graft'}.{name}" for name in names}
    modules = graft.linalg, graft.nn, graft.random
    exported = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    assert listed == exported | {f"graft.{name}" for name in library.__all__}


def test_each_of_the_editor_s_modules_has_the_names_that_are_listed():
    older = re.compile("swap$|matcher|reroute_(a2b|b2a)")
    for [module], names in read_table("editing.md", "Module"):
        assert set(names) == {name for name in getattr(ge, module).__all__ if not older.match(name)}


def test_each_editing_pass_has_the_options_that_are_listed():
    usage = output_of("graft-opt", "--help")
    for [name], options, _ in read_table("editing.md", "Pass"):
        section = re.search(rf"^( +){name} .*\n((?:\1 +--.*\n)*)", usage, re.MULTILINE)[2]
        assert set(re.findall(r"^ +--([\w-]+)", section, re.MULTILINE)) == {*options, "function"}


@pytest.mark.parametrize("tool", ["graft-compile", "graft-opt", "graft-translate"])
def test_a_tool_has_the_package_s_version(tool):
    assert output_of(tool, "--version") == f"{tool} {graft.__version__}\n"
