"""--sanitize=address, run as docs/testing.md says."""

import os
import platform
import subprocess

import pytest
from small_models import FORMAT_1, PAGERANK, ROOT, run_python

import graft

NEGATE = ROOT / "test/Compiler/Inputs/negate.pbtxt"


@pytest.fixture(scope="module")
def preload():
    name = f"-print-file-name=libclang_rt.asan-{platform.machine()}.so"
    return subprocess.check_output(["clang-22", name], text=True).strip()


def read_past_the_end(preload, array, sanitize):
    """Tells a module that `array` has one element more than it has."""
    program = f"""
        import sys, graft, numpy as np
        negate = graft.compile(sys.argv[1], sanitize={sanitize!r})
        negate(np.lib.stride_tricks.as_strided({array}, (1001,)))
        """
    run_python(program, NEGATE, LD_PRELOAD=preload, ASAN_OPTIONS="detect_leaks=0")


@pytest.mark.parametrize(
    ("array", "report"),
    [
        ("np.ones(1000, np.float32)", "heap-buffer-overflow"),
        # This lies in a pooled block of 4,096 bytes.
        ("negate([1] * 1000)", "use-after-poison"),
    ],
)
def test_a_read_out_of_bounds_is_reported(preload, array, report):
    with pytest.raises(AssertionError, match=f"ERROR: AddressSanitizer: {report}"):
        read_past_the_end(preload, array, "address")


def test_it_is_the_modules_own_code_that_notices(preload):
    read_past_the_end(preload, "negate([1] * 1000)", None)


def test_the_tools(preload, tmp_path):
    tools, module = ROOT / "build/bin", tmp_path / "pagerank.graft"
    subprocess.check_call([tools / "graft-compile", PAGERANK, "--sanitize=address", "-o", module])
    command = [tools / "graft-run", module, "--input=[[1]]", "--input=1e-4"]
    printed = subprocess.check_output(command, env=os.environ | {"LD_PRELOAD": preload}, text=True)
    assert "float32[1, 1] =\n[[1]]" in printed


def test_loops_lists_and_threads_run_clean(preload):
    printed = run_python(
        """
        import sys, graft, numpy as np
        functions = graft.compile(sys.argv[1], sanitize="address", threads=2).functions
        print(functions["dense"](np.ones((30_001, 3), np.float32))[0].sum())
        print(functions["grow"]([1], 3**8).size)
        print(functions["lists"]([[1], [2], [3]], [2, 0, 1], [2, 1])[0].tolist())
        """,
        FORMAT_1 / "program.mlir",
        LD_PRELOAD=preload,
        ASAN_OPTIONS="detect_leaks=0",
    )
    assert printed == "660022.0\n256\n[[4.0], [6.0], [2.0]]\n"


def test_a_process_without_the_sanitizer_is_told_how_to_get_it():
    with pytest.raises(graft.Error, match=r"--sanitize=address.*LD_PRELOAD="):
        graft.compile(NEGATE, sanitize="address")
