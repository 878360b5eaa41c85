"""No tool loses what a file held, unless it has a whole result to put there."""

import subprocess

import pytest
from small_models import INPUTS, ROOT

SCALE = INPUTS / "scale.pbtxt"


def run(tool, *arguments, **options):
    return subprocess.run([ROOT / "build/bin" / tool, *arguments], **options)


@pytest.fixture
def nodes(tmp_path):
    path = tmp_path / "nodes.mlir"
    run("graft-translate", "--import-graphdef", SCALE, "-o", path, check=True)
    return path


def test_a_failure_leaves_the_output_as_it_was(nodes):
    before = nodes.read_bytes()
    for command in [
        ["graft-opt", nodes, "--tg-from-nodes=outputs=absent"],
        ["graft-translate", "--import-graphdef", nodes],
        ["graft-translate", "--export-dot", __file__],
        ["graft-compile", SCALE, "--outputs=absent"],
    ]:
        assert run(*command, "-o", nodes).returncode == 1
        assert nodes.read_bytes() == before
        assert list(nodes.parent.iterdir()) == [nodes]


@pytest.mark.parametrize(
    "command",
    [["graft-opt", "--tg-from-nodes"], ["graft-translate", "--export-graphdef"]],
    ids=["opt", "translate"],
)
def test_the_output_may_be_the_input(nodes, command):
    # A file this large is mapped, not read.
    nodes.write_text(nodes.read_text() + "// padding\n" * 10_000)
    expected = run(*command, nodes, capture_output=True, check=True).stdout
    run(*command, nodes, "-o", nodes, check=True)
    assert nodes.read_bytes() == expected


def test_standard_output_follows_what_its_file_holds(nodes, scale_file, tmp_path):
    log = tmp_path / "log"
    outputs = ["--output=/dev/stdout", "--output=/dev/null"]
    for command in [
        ["graft-opt", nodes, "-o", "/dev/stdout"],
        ["graft-compile", nodes, "--emit=tg", "-o", "/dev/stdout"],
        ["graft-run", scale_file, "--input=[[1,2,3]]", "--input=2", *outputs],
    ]:
        log.write_text("earlier")
        with log.open("a") as appended:
            run(*command, stdout=appended, check=True)
        assert log.read_bytes() == b"earlier" + run(*command, capture_output=True).stdout
