"""Files of format 1, which stand for those that users keep. Every later version must load them.

So when one of these tests fails, mend Graft, and leave the files as they are.
"""

import platform
import subprocess

import numpy as np
import pytest
from small_models import FORMAT_1, ROOT

import graft


@pytest.fixture(scope="module", params=["program.mlir", "cpu-x86_64.graft", "vulkan-x86_64.graft"])
def functions(request):
    path = FORMAT_1 / request.param
    if path.suffix == ".graft" and platform.machine() != "x86_64":
        pytest.skip("a module runs only on the architecture that it was compiled for")
    return (graft.compile if path.suffix == ".mlir" else graft.load)(path).functions


def test_constants_and_threads(functions):
    x = np.arange(90_000, dtype=np.float32).reshape(-1, 3) % 7 - 3
    expected = x @ [[1, 2, 3, 4, 5, 6], [0, -1, 0, 1, 0, -1], [2, 0, -2, 0, 2, 0]]
    y, best = functions["dense"](x=x)
    np.testing.assert_array_equal(y, expected)
    np.testing.assert_array_equal(best, expected.argmax(1))


def test_a_growing_loop(functions):
    assert functions["grow"]([1], goal=20).tolist() == [1, 2, 2, 4, 2, 4, 4, 8]


def test_updates_and_checks(functions):
    y, top = functions["pick"]([1, 2, 4], [0, 1, 0])
    assert (y.tolist(), top.tolist()) == ([5, 6, 4], [1, 0])
    with pytest.raises(graft.Error, match=r"picked.*\b7\b"):
        functions["pick"]([1, 2, 4], [7])


def test_variables(functions):
    assert functions["record"]([3, 4]) == 7.5
    with pytest.raises(graft.Error, match=r"guard.*the sum -2\S* is negative"):
        functions["record"]([-2])
    assert functions["record"]([1]) == 8.5
    assert functions["recall"]().tolist() == [1, 2, 3, 4, 1]


def test_random_streams(functions):
    assert [functions["count"](n) for n in (3, 4, 0)] == [0, 3, 7]


def test_features(functions):
    [(name, feature)] = functions["negate"].features.items()
    assert (name, feature.shape, np.ravel(feature.default).tolist()) == ("x", (3,), [0.5])


def test_lists(functions):
    results = functions["lists"]([[1, 2], [3, 4], [5, 6]], [2, 0, 1], [2, 1])
    assert [result.tolist() for result in results] == [
        [[6, 8], [10, 12], [2, 4]],
        [[2, 4], [6, 8]],
        [0, 0],
        [0, 0],
        4,
        2,
        True,
    ]


def test_the_text_of_typed_ops():
    subprocess.run([ROOT / "build/bin/graft-opt", FORMAT_1 / "ops.mlir"], check=True)


def test_the_text_of_nodes():
    assert graft.compile(FORMAT_1 / "nodes.mlir")(x=[1, 2]).tolist() == [-2, -6]
