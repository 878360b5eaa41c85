"""What a module accepts, returns and raises when it is called from Python."""

import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from small_models import INPUTS, PAGERANK, compile_identity, run_python

import graft

X = np.arange(12, dtype=np.float32).reshape(4, 3)


class DLPackOnly:
    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_inputs_go_by_position_or_by_name(scale: graft.Module) -> None:
    for scaled, total in (
        scale(X, 2),
        scale(X, factor=2),
        scale(factor=2, x=X),
        scale(**{"factor:0": 2, "x:0": X}),
        next(iter(scale.functions.values()))(X, 2),
    ):
        np.testing.assert_array_equal(scaled, 2 * X, strict=True)
        np.testing.assert_array_equal(total, 2 * X.sum(axis=0), strict=True)


@pytest.mark.parametrize(
    "x",
    [
        pytest.param(X.tolist(), id="list"),
        pytest.param(np.asfortranarray(X), id="fortran"),
        pytest.param(np.repeat(X, 2, axis=1)[:, ::2], id="strided"),
        pytest.param(X[::-1].copy()[::-1], id="reversed"),
        pytest.param(X.astype(">f4"), id="big-endian"),
        pytest.param(np.frombuffer(b"." + X.tobytes(), "f4", offset=1).reshape(4, 3), id="odd"),
        pytest.param(np.frombuffer(X.tobytes(), "f4").reshape(4, 3), id="read-only"),
        pytest.param(memoryview(X), id="buffer"),
        pytest.param(DLPackOnly(X), id="dlpack"),
        pytest.param(DLPackOnly(np.asfortranarray(X)), id="strided-dlpack"),
    ],
)
def test_every_layout_gives_the_same_result(scale: graft.Module, x: object) -> None:
    np.testing.assert_array_equal(scale(x, np.float32(3))[0], 3 * X, strict=True)


def test_empty_inputs_work(scale: graft.Module) -> None:
    scaled, total = scale(X[:0], 2)
    assert scaled.shape == (0, 3)
    assert total.tolist() == [0, 0, 0]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float64"])
def test_dtypes_pass_through(dtype: str, tmp_path: Path) -> None:
    x = np.array([0, 1, 1]).astype(dtype)
    module = compile_identity(tmp_path, dtype, (None,))
    for given in (x, x.tolist()):
        y = module(given)
        assert y.dtype == x.dtype
        assert y.tobytes() == x.tobytes()
    assert not np.shares_memory(module(x), x)


@pytest.mark.parametrize(
    ("inputs", "named", "message"),
    [
        ((X,), {}, r"takes 2 inputs \('x:0', 'factor:0'\), but was given 1"),
        ((X, 1, 2), {}, "was given 3"),
        ((), {"factor": 1}, "'x:0' is missing"),
        ((X, 1), {"x": X}, "'x' is given twice"),
        ((X,), {"fator": 1}, "no input named 'fator'"),
        ((X.astype(np.float64), 1), {}, "'x:0' has dtype float64, but must be float32"),
        ((X.T, 1), {}, r"'x:0' has shape \[3, 4\], but must have shape \[\?, 3\]"),
        ((X, [1]), {}, r"'factor:0' has shape \[1\]"),
        (([[1, 2, 3], [4]], 1), {}, "'x:0' cannot be read as an array"),
        ((X, "two"), {}, "'factor:0' must be numeric"),
        ((X, None), {}, "'factor:0' must be numeric"),
        ((X, 1j), {}, "'factor:0' must be float32"),
        ((X, 1e39), {}, "does not fit in float32"),
    ],
)
def test_bad_inputs_are_named(
    scale: graft.Module, inputs: tuple[object, ...], named: dict[str, object], message: str
) -> None:
    with pytest.raises(graft.Error, match=message):
        scale(*inputs, **named)


@pytest.mark.parametrize("value", [2**31, -(2**31) - 1, 2**64, 1.5, np.int64(1)])
def test_integers_are_never_narrowed_silently(value: object, tmp_path: Path) -> None:
    module = compile_identity(tmp_path, "int32", ())
    assert module(2**31 - 1) == 2**31 - 1
    with pytest.raises(graft.Error, match="int32"):
        module(value)


def test_a_failed_check_raises_and_the_module_lives_on() -> None:
    module = graft.compile(INPUTS / "pick.pbtxt")
    with pytest.raises(graft.Error, match=r"picked.*17"):
        module([1, 2], [17])
    assert module([1, 2], [1]).tolist() == [2]


@pytest.mark.parametrize("wrap", ["values", "DLPackOnly()"])
def test_contiguous_inputs_are_not_copied(wrap: str) -> None:
    # Only the first page may be read, so any copy would crash.
    printed = run_python(
        f"""
        import ctypes, mmap, sys, graft, numpy as np
        values = np.frombuffer(mmap.mmap(-1, 64 * mmap.PAGESIZE), np.float32)
        values[3] = 7
        rest = ctypes.c_void_p(values.ctypes.data + mmap.PAGESIZE)
        assert ctypes.CDLL(None).mprotect(rest, ctypes.c_size_t(63 * mmap.PAGESIZE), 0) == 0

        class DLPackOnly:
            __dlpack__ = values.__dlpack__
            __dlpack_device__ = values.__dlpack_device__

        print(graft.compile(sys.argv[1])({wrap}, [3]))
        """,
        INPUTS / "pick.pbtxt",
    )
    assert printed == "[7.]\n"


def test_results_are_the_runtimes_own_memory(scale_file: Path) -> None:
    module = graft.load(scale_file)
    x = np.ones((1000, 3), np.float32)
    first = module(x, 1)[0].ctypes.data
    scaled = module(x, 2)[0]
    assert module.statistics.system_allocations == 0
    assert scaled.ctypes.data == first
    assert not scaled.flags.owndata

    del module
    gc.collect()
    scaled += 1
    assert (scaled == 3).all()


def test_threads_share_a_module(scale: graft.Module) -> None:
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda factor: scale(X, factor)[1][0], range(500)))
    assert totals == [18 * factor for factor in range(500)]


def test_an_endless_call_releases_the_gil_and_yields_to_ctrl_c() -> None:
    printed = run_python(
        """
        import os, signal, sys, threading, graft
        signal.signal(signal.SIGINT, signal.default_int_handler)
        module = graft.compile(sys.argv[1])
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            module([[1]], -1)
        except KeyboardInterrupt:
            print(module.statistics.allocations > 0, round(module([[1]], 1)[0].item(), 3))
        """,
        PAGERANK,
    )
    assert printed == "True 1.0\n"
