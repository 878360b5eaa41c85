"""No tool loses what a file held, unless it has a whole result to put there."""

import subprocess

import pytest
from small_models import INPUTS, ROOT

import graft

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


@pytest.mark.parametrize("name", ["100% done/m", "n" * 250], ids=["percent", "long"])
def test_any_name_will_do_and_a_private_file_stays_so(nodes, tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    for write in [
        lambda: run("graft-compile", nodes, "-o", path, check=True),
        lambda: run("graft-opt", nodes, "-o", path, check=True),
        lambda: graft.compile(nodes).save(path),
        lambda: graft.Graph.load(nodes).save(path),
    ]:
        path.write_text("earlier")
        path.chmod(0o600)
        write()
        assert path.read_bytes() != b"earlier"
        assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["saved_model.pbtxt", "v.index", "v.data-00000-of-00001"])
def test_a_module_replaces_no_part_of_a_model(tmp_path, name):
    for each in {"saved_model.pbtxt", name}:
        (tmp_path / each).write_bytes(SCALE.read_bytes())
    done = run("graft-compile", tmp_path, "-o", tmp_path / name, capture_output=True)
    assert done.stderr.startswith(b"error: -o names")
    assert (tmp_path / name).read_bytes() == SCALE.read_bytes()


@pytest.mark.parametrize("second", ["scale.graft", "./y.npy"])
def test_a_result_replaces_neither_the_module_nor_another(scale_file, tmp_path, second):
    module = tmp_path / "scale.graft"
    module.write_bytes(scale_file.read_bytes())
    flags = ["--input=[[1,2,3]]", "--input=2", "--output=y.npy", f"--output={second}"]
    done = run("graft-run", module, *flags, cwd=tmp_path, capture_output=True)
    assert b"would replace the module or another output" in done.stderr
    assert list(tmp_path.iterdir()) == [module]
    assert module.read_bytes() == scale_file.read_bytes()


def test_a_report_that_cannot_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        done = run("graft-compile", SCALE, "--report", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.startswith(b"error: cannot write to standard output")
