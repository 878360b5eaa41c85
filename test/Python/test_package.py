"""Compiling, saving and loading from Python."""

from pathlib import Path

import numpy as np
import pytest
from small_models import INPUTS, PAGERANK, compile_scale, run_python

import graft


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_the_example_computes_pagerank(target: str) -> None:
    links = np.random.default_rng(0).random((40, 40), np.float32) ** 8
    module = graft.compile(PAGERANK, target=target)
    rank, changes = module(links, 1e-6)

    steps = links / links.sum(axis=1, keepdims=True)
    exact = np.linalg.solve(np.eye(40) - 0.85 * steps.T, np.full(40, 0.15 / 40))
    np.testing.assert_allclose(rank[0], exact, rtol=1e-4)
    assert changes[-1] <= 1e-6 < changes[-2]
    assert module.target == target
    assert (module.statistics.dispatches > 0) == (target == "vulkan")
    assert (module.device_name == "cpu") == (target == "cpu")


def test_ports_describe_the_signature(scale: graft.Module) -> None:
    assert scale.inputs == (
        graft.Port("x:0", np.dtype("float32"), (None, 3)),
        graft.Port("factor:0", np.dtype("float32"), ()),
    )
    assert list(map(str, scale.outputs)) == ["scaled:0: float32[?, 3]", "total:0: float32[3]"]


def test_keywords_reach_the_compiler_and_the_runtime() -> None:
    module = graft.compile(
        INPUTS / "scale.pbtxt",
        inputs=["factor:0", "x:0"],
        outputs="scaled:0",
        input_shapes={"x": (100, 3), "factor": ()},
        report=True,
        threads=3,
    )
    assert [port.shape for port in module.inputs] == [(), (100, 3)]
    assert "scaled" in module.report
    assert module.threads == 3


def test_a_failed_compilation_names_the_cause(tmp_path: Path) -> None:
    with pytest.raises(graft.Error, match=r"absent\.pb"):
        graft.compile(tmp_path / "absent.pb")
    with pytest.raises(graft.Error, match="nowhere"):
        graft.compile(INPUTS / "scale.pbtxt", outputs=["nowhere:0"])
    with pytest.raises(graft.Error, match="abacus"):
        compile_scale("abacus")


def test_loads_from_a_path_or_from_bytes(scale_file: Path) -> None:
    for source in (scale_file, str(scale_file), scale_file.read_bytes()):
        assert graft.load(source)([[1, 2, 3]], 2)[1].tolist() == [2, 4, 6]


def test_saving_over_a_loaded_file_leaves_the_module_working(
    scale: graft.Module, tmp_path: Path
) -> None:
    path = tmp_path / "módel one.graft"
    scale.save(path)
    loaded = graft.load(path)
    loaded.save(path)
    assert loaded([[1, 2, 3]], 1)[1].tolist() == [1, 2, 3]
    assert list(tmp_path.iterdir()) == [path]


def test_bad_files_and_options_raise(scale: graft.Module, scale_file: Path, tmp_path: Path) -> None:
    with pytest.raises(graft.Error, match="No such file"):
        graft.load(tmp_path / "absent.graft")
    with pytest.raises(graft.Error, match="not a Graft module"):
        graft.load(PAGERANK)
    with pytest.raises(graft.Error, match="truncated"):
        graft.load(scale_file.read_bytes()[:-1])
    with pytest.raises(graft.Error, match="threads must be at least 1"):
        graft.load(scale_file, threads=0)
    with pytest.raises(graft.Error, match="cannot write"):
        scale.save(tmp_path / "absent" / "m.graft")


def test_running_loads_neither_the_compiler_nor_vulkan(scale_file: Path) -> None:
    libraries = run_python(
        """
        import sys, graft
        graft.load(sys.argv[1])([[1, 2, 3]], 2)
        print(open("/proc/self/maps").read())
        """,
        scale_file,
    )
    assert "libgraft_runtime" in libraries
    assert "libgraft_compiler" not in libraries
    assert "libvulkan" not in libraries


def test_compiling_leaves_signal_handlers_alone() -> None:
    before, after = run_python(
        """
        import sys, graft

        def print_caught_signals():
            print(*(line for line in open("/proc/self/status") if "SigCgt" in line), end="")

        print_caught_signals()
        graft.compile(sys.argv[1])
        print_caught_signals()
        """,
        PAGERANK,
    ).splitlines()
    # glibc takes signals from 32 on when it starts a thread.
    assert int(before.split()[1], 16) % 2**31 == int(after.split()[1], 16) % 2**31


def test_compiling_for_vulkan_needs_no_driver_but_calling_does() -> None:
    message = run_python(
        """
        import sys, graft
        module = graft.compile(sys.argv[1], target="vulkan")
        try:
            module([[1, 2, 3]], 2)
        except graft.Error as error:
            print(error)
        """,
        INPUTS / "scale.pbtxt",
        VK_DRIVER_FILES="absent.json",
        VK_ICD_FILENAMES="absent.json",
    )
    assert "no Vulkan driver" in message
