"""graft-run's command line, files and messages."""

import io
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from small_models import INPUTS, MOCK_GPU, PAGERANK, ROOT, compile_identity

import graft

GRAFT_RUN = ROOT / "build" / "bin" / "graft-run"
X = np.arange(6, dtype=np.float32).reshape(2, 3)
FITTING = ["--input=[[1,2,3]]", "--input=2"]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def run(*arguments: str | Path) -> str:
    return subprocess.check_output([GRAFT_RUN, *arguments], text=True)


def refusal(*arguments: str | Path, **environment: str) -> str:
    done = subprocess.run(
        [GRAFT_RUN, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    return done.stderr


def npy(array: Any, version: tuple[int, int] | None = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def save_identity(dtype: str, shape: tuple[int | None, ...]) -> str:
    compile_identity(Path(), dtype, shape).save("identity.graft")
    return "identity.graft"


def test_prints_the_results_of_literals(scale_file: Path) -> None:
    assert run(scale_file, "--input", "[[1, 2, 3], [4, 5, 6]]", "--input=-.5") == (
        "scaled:0: float32[2, 3] =\n"
        "[[-0.5, -1, -1.5],\n"
        " [-2, -2.5, -3]]\n"
        "total:0: float32[3] = [-2.5, -3.5, -4.5]\n"
    )
    assert "scaled:0: float32[0, 3] = []" in run(scale_file, "--input=[]", "--input=1")


def test_abridges_large_results() -> None:
    np.save("x.npy", np.arange(2000, dtype=np.int32))
    printed = run(save_identity("int32", (None,)), "--input=x.npy")
    assert printed.endswith("int32[2000] = [0, 1, 2, ..., 1997, 1998, 1999]\n")


@pytest.mark.parametrize(
    ("dtype", "literal"),
    [
        ("bool", "[true, false]"),
        ("int8", "[-128, 127]"),
        ("int64", "[-9223372036854775808, 9007199254740993]"),
        ("float32", "[0.1, -0, inf, -inf, nan, 1e-30]"),
        ("float64", "[0.1, 1e+300]"),
    ],
)
def test_literals_print_as_they_were_written(dtype: str, literal: str) -> None:
    assert run(save_identity(dtype, (None,)), f"--input={literal}").endswith(f" = {literal}\n")


@pytest.mark.parametrize(
    "contents",
    [npy(X), npy(X, (2, 0)), npy(X, (3, 0)), npy(np.asfortranarray(X)), npy(X.astype(">f4"))],
    ids=["plain", "version-2", "version-3", "fortran", "big-endian"],
)
def test_reads_and_writes_npy(scale_file: Path, contents: bytes) -> None:
    Path("a=b é.npy").write_bytes(contents)
    outputs = ["--output=scaled.npy", "--output=total.npy"]
    assert run(scale_file, "--input=factor=2", "--input=a=b é.npy", *outputs) == ""
    np.testing.assert_array_equal(np.load("scaled.npy"), 2 * X, strict=True)
    np.testing.assert_array_equal(np.load("total.npy"), 2 * X.sum(axis=0), strict=True)


def test_describes_a_module(scale: graft.Module, scale_file: Path) -> None:
    assert run(scale_file, "--describe") == (
        "target: cpu\n"
        f"function {next(iter(scale.functions))}\n"
        "  input  x:0: float32[?, 3]\n"
        "  input  factor:0: float32[]\n"
        "  output scaled:0: float32[?, 3]\n"
        "  output total:0: float32[3]\n"
    )


def test_benchmarks_and_profiles_a_warm_call(vulkan_scale_file: Path) -> None:
    printed = run(vulkan_scale_file, *FITTING, "--benchmark", "--profile", "--threads=3")
    assert re.search(r"^time: [\d.]+ [um]s \(median of \d+ calls\)$", printed, re.MULTILINE)
    assert re.search("^dispatches: [1-9]", printed, re.MULTILINE)
    assert {"threads: 3", "system allocations: 0", "host waits: 1"} <= set(printed.splitlines())
    rows = re.findall(r"^ +([\d.]+) +([\d.]+)% +\d+  device  (.*)", printed, re.MULTILINE)
    times, shares, nodes = zip(*rows, strict=True)
    assert set(nodes) == {"scaled", "total"}
    assert float(times[0]) >= float(times[1]) > 0
    assert sum(map(float, shares)) == pytest.approx(100, abs=0.2)


def test_lists_and_chooses_devices(
    vulkan_scale_file: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("VK_ADD_DRIVER_FILES", MOCK_GPU)
    listed = run("--list-devices")
    assert ": Mock GPU (discrete, 512 MiB" in listed
    for number, name in re.findall(r"^(\d+): (Mock GPU|llvmpipe)", listed, re.MULTILINE):
        printed = run(vulkan_scale_file, *FITTING, f"--device={number}", "--profile")
        assert f"device: {name}" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--input=[[1,2,3]]"], "input 'factor:0' (float32[]) is missing"),
        ([*FITTING, "--input=3"], "takes 2, but was given 3"),
        (["--input=y=1"], "no input named 'y'"),
        (["--input=factor=1", "--input=factor:0=2"], "given twice"),
        (["--input=[[1,2]]", "--input=2"], "'x:0' has shape [1, 2], but must have shape [?, 3]"),
        (["--input=[[1,2,3],[4]]", "--input=2"], "rows differ"),
        (["--input=[[1,2,3],4]", "--input=2"], "rows differ"),
        (["--input=[[1,2,3]", "--input=2"], "expected ',' or ']' at the end"),
        (["--input=[[1,2,3]]]", "--input=2"], "unexpected ']'"),
        (["--input=[[1,b,3]]", "--input=2"], "'b' is not a value of dtype float32"),
        (["--input=" + "[" * 10000, "--input=2"], "nested more than"),
        (["--input=absent.npy", "--input=2"], "'absent.npy': No such file"),
        (["--input=.", "--input=2"], "Is a directory"),
        ([*FITTING, "--output=one.npy"], "has 2 outputs, but --output names 1"),
        ([*FITTING, "--function=absent"], "no function named 'absent'"),
        ([*FITTING, "--threads=0"], "--threads needs a whole number from 1"),
        ([*FITTING, "--inptu=1"], "unknown option '--inptu=1'"),
        (["x.npy"], "give inputs with --input"),
        (["--input"], "--input needs a value"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_bad_arguments(scale_file: Path, arguments: list[str], message: str) -> None:
    assert message in refusal(scale_file, *arguments)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "not a .npy file"),
        (b"PK\3\4", ".npz archive"),
        (npy(X)[:40], "truncated"),
        (npy(X)[:-1], "truncated"),
        (npy(X).replace(b"shape", b"sharp"), "header is damaged"),
        (npy(X).replace(b"(2, 3)", b"(-2,3)"), "header is damaged"),
        (npy(X).replace(b"3), }" + b" " * 18, b"9" * 18 + b",9),}"), "too large"),
        (npy(X.astype(np.float64)), "has dtype float64, but must be float32"),
        (npy(np.array(["text"])), "'<U4'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_bad_npy(scale_file: Path, contents: bytes, message: str) -> None:
    Path("x.npy").write_bytes(contents)
    printed = refusal(scale_file, "--input=x.npy", "--input=2")
    assert "input 'x:0'" in printed
    assert message in printed


@pytest.mark.parametrize("literal", ["1.5", "128", "true"])
def test_refuses_literals_that_do_not_fit(literal: str) -> None:
    assert "is not a value of dtype int8" in refusal(save_identity("int8", ()), "--input", literal)


def test_refuses_bad_modules(scale_file: Path) -> None:
    Path("short.graft").write_bytes(scale_file.read_bytes()[:1000])
    assert "no module was given" in refusal()
    assert "'absent.graft': No such file" in refusal("absent.graft")
    assert "'short.graft': it is truncated" in refusal("short.graft")
    assert "not a Graft module" in refusal(PAGERANK)
    assert "not a regular file" in refusal(".")
    assert "GRAFT_NUM_THREADS is 'many'" in refusal(scale_file, GRAFT_NUM_THREADS="many")


def test_says_when_there_is_no_vulkan_driver_or_device(vulkan_scale_file: Path) -> None:
    no_driver = {"VK_DRIVER_FILES": "absent.json", "VK_ICD_FILENAMES": "absent.json"}
    assert "no Vulkan driver" in refusal(vulkan_scale_file, *FITTING, **no_driver)
    assert "no Vulkan device 99" in refusal(vulkan_scale_file, *FITTING, "--device=99")


def test_a_failure_leaves_earlier_outputs_as_they_were(scale_file: Path) -> None:
    graft.compile(INPUTS / "pick.pbtxt").save("pick.graft")
    Path("y.npy").write_text("earlier")
    assert "picked" in refusal("pick.graft", "--input=[1]", "--input=[5]", "--output=y.npy")
    assert "cannot write 'absent/z.npy'" in refusal(
        scale_file, *FITTING, "--output=y.npy", "--output=absent/z.npy"
    )
    assert Path("y.npy").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["pick.graft", "y.npy"]


def test_ctrl_c_ends_an_endless_loop() -> None:
    graft.compile(PAGERANK).save("pagerank.graft")
    process = subprocess.Popen(
        [GRAFT_RUN, "pagerank.graft", "--input=[[1]]", "--input=-1"],
        # A shell that runs the tests in the background has them ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT
    finally:
        process.kill()


def test_a_seed_makes_random_ops_repeatable() -> None:
    graft.compile(INPUTS / "noise.pbtxt").save("noise.graft")
    assert run("noise.graft", "--seed=0") == run("noise.graft", "--seed=0")
    assert len({run("noise.graft", *seed) for seed in (["--seed=0"], ["--seed=1"], [], [])}) == 4
    assert "--seed needs a whole number" in refusal("noise.graft", "--seed=-1")


def test_complex_numbers_in_literals_and_files() -> None:
    Path("square.mlir").write_text("""
        func.func @main(%z: tensor<?xcomplex<f64>>) -> tensor<?xcomplex<f64>> {
          %w = tg.mul %z, %z : tensor<?xcomplex<f64>>
          return %w : tensor<?xcomplex<f64>>
        }""")
    graft.compile("square.mlir").save("square.graft")
    run("square.graft", "--input=[1+2j,3]", "--output=w.npy")
    np.testing.assert_array_equal(np.load("w.npy"), np.array([-3 + 4j, 9]), strict=True)
    assert "-7-24j" in run("square.graft", "--input=w.npy")
