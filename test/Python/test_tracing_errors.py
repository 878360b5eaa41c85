"""Mistakes in traced code, each of which says what to do and names the line that made it."""

import math
import re
import traceback

import numpy as np
import pytest

import graft
from graft import TensorArray, TensorSpec, cond, while_loop

WEIGHT = graft.Variable([1, 2], name="weight")


def always(*_):
    return True


def leak(x):
    seen = []
    while_loop(always, lambda v: (seen.append(v + 1), v)[1], x)
    return seen[0]


def grow(v):
    return graft.tile(v, (2, 1))


# `x` is float32[2, 3], and `y` is float32[?].
MISTAKES = [
    (lambda x, y: 1 if x.sum() > 0 else 2, TypeError, "no Python bool; use graft.cond"),
    (lambda x, y: range(y.size), TypeError, "use graft.while_loop for `range`"),
    (lambda x, y: math.exp(x.sum()), TypeError, "in place of math's"),
    (lambda x, y: np.arange(3)[y.argmax()], TypeError, "use graft.asarray"),
    (lambda x, y: [*y], TypeError, "graft.s"),
    (lambda x, y: np.median(x), TypeError, "numpy.median cannot be traced"),
    (lambda x, y: np.sum(x, where=True), TypeError, "differs from NumPy's"),
    (lambda x, y: x.__setitem__(0, 1), TypeError, r"x.at\[key\].set"),
    (lambda x, y: x + x.T, ValueError, r"\[2, 3\].*\[3, 2\]"),
    (lambda x, y: x @ x, ValueError, "MatMul"),
    (lambda x, y: x.reshape(4), ValueError, "Reshape"),
    (lambda x, y: x.reshape(y.shape[0], -1), TypeError, r"use graft.shape\(x\)"),
    (lambda x, y: x.sum(2), ValueError, "axis 2 is out of range for rank 2"),
    (lambda x, y: x.sum(y.size), TypeError, "static="),
    (lambda x, y: x[0, 0, 0], IndexError, "3 indices are too many"),
    (lambda x, y: x[2], IndexError, "index 2 is out of range for axis 0 of size 2"),
    (lambda x, y: x[y], TypeError, "must be of integers"),
    (lambda x, y: x[x[0] > 0], ValueError, "mask's size and the tensor's differ: 3 2"),
    (lambda x, y: x + "1", TypeError, "expected a tensor or numbers"),
    (lambda x, y: x & x, TypeError, "integers or bools"),
    (lambda x, y: x.astype(np.int8) + 300, OverflowError, "300 does not fit in int8"),
    (lambda x, y: graft.raw_op("Relu", x, alpha=1), ValueError, "no attribute 'alpha'"),
    (lambda x, y: leak(x) * 2, ValueError, "inside the loop .*return it as a loop variable"),
    (lambda x, y: while_loop(lambda v: v > 0, abs, x), ValueError, "must be a scalar"),
    (lambda x, y: while_loop(always, lambda a, b: a, (x, y)), TypeError, "a sequence of 2, but"),
    (lambda x, y: while_loop(always, graft.isnan, x), TypeError, "as float32, but .* bool"),
    (lambda x, y: while_loop(always, lambda v: v + y, 0), ValueError, "a rank cannot change"),
    (lambda x, y: while_loop(always, grow, [x], [(2, 3)]), ValueError, r"\(None, 3\) would"),
    (lambda x, y: cond(x[0, 0], lambda: x, lambda: y), ValueError, "the same rank"),
    (lambda x, y: cond(x[0, 0], lambda: x, lambda: x > 0), TypeError, "float32 in one branch"),
    (lambda x, y: cond(x[0, 0], lambda: {"a": x}, lambda: x), TypeError, "a dict with the keys"),
    (lambda x, y: TensorArray(int).append(x), TypeError, "must be int32, but is float32"),
    (lambda x, y: TensorArray(float, 1).read(0).T, ValueError, "the rank of .* is unknown"),
    (lambda x, y: graft.Variable(1), ValueError, "make it outside"),
    (lambda x, y: WEIGHT.assign([1, 2, 3]), ValueError, r"'weight' must have the shape \(2,\)"),
    (lambda x, y: WEIGHT.assign(y), TypeError, "must be int32"),
    (lambda x, y: WEIGHT.numpy(), TypeError, "would become a constant"),
    (lambda x, y: WEIGHT.__iadd__(1), TypeError, "use assign"),
]


@pytest.mark.parametrize(("mistake", "kind", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_while_tracing(mistake, kind, message):
    with pytest.raises(kind, match=message) as caught:
        graft.function(mistake).trace(TensorSpec((2, 3)), TensorSpec([None]))
    frames = [f for f in traceback.extract_tb(caught.tb) if f.filename == __file__]
    assert frames[-1].lineno == mistake.__code__.co_firstlineno
    said = "".join(traceback.format_exception_only(caught.value))
    lines = re.findall(rf"(?:^at |Error: ){re.escape(__file__)}:(\d+)", said, re.MULTILINE)
    assert lines in ([], [str(frames[-1].lineno)])


def at_line(function, offset):
    return re.escape(f"{__file__}:{function.__code__.co_firstlineno + offset}: ")


def test_while_compiling():
    def unsupported(x):
        y = x + 1
        return graft.raw_op("BesselJ0", y)

    def unranked(x):
        def body(v):
            return graft.raw_op("Squeeze", v)

        return while_loop(lambda v: graft.raw_op("Size", v) > 1, body, x)

    with pytest.raises(graft.Error, match=at_line(unsupported, 2) + ".*BesselJ0"):
        graft.function(unsupported)(np.ones(2, np.float32))
    with pytest.raises(graft.Error, match=at_line(unranked, 2) + ".*while/body/Squeeze"):
        graft.function(unranked)(np.ones(2, np.float32))


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_while_running(target):
    def look_up(table, indices, mask):
        def body(i, total):
            return i + 1, total + table[indices + i]

        total = while_loop(lambda i, _: i < 2, body, (0, graft.zeros(indices.size)))[1]
        return total[mask] + table

    traced = graft.function(look_up, target=target)
    table, mask = np.ones(3, np.float32), [True, True, True]
    assert traced(table, [0, 1, 0], mask).tolist() == [3, 3, 3]
    with pytest.raises(graft.Error, match=at_line(look_up, 2) + "node 'while/body/GatherV2'.* 3"):
        traced(table, [0, 2, 0], mask)
    with pytest.raises(graft.Error, match=r"index -4 is not in \[0, 3\)"):
        traced(table, [0, -4, 0], mask)
    with pytest.raises(graft.Error, match=at_line(look_up, 5) + ".*mask's size .* differ: 2 3"):
        traced(table, [0, 1, 0], mask[1:])
    with pytest.raises(graft.Error, match=at_line(look_up, 5) + "node 'AddV2"):
        traced(table, [0, 1], mask[1:])


def test_a_tensor_does_not_outlive_its_trace():
    kept = []
    graft.function(lambda x: (kept.append(x), x)[1])(1.0)
    with pytest.raises(ValueError, match="another trace; pass it in as an argument"):
        graft.function(lambda x: x + kept[0])(1.0)
    with pytest.raises(ValueError, match="another trace"):
        kept[0] + 1


def test_an_op_needs_a_graph():
    with pytest.raises(TypeError, match=r"use it in a graft\.function"):
        graft.exp(np.ones(2))


def test_a_failed_loop_leaves_no_functions():
    def body(v):
        return cond(v.sum() > 0, lambda: v, lambda: -v) > 0

    with graft.Graph().as_default() as graph, pytest.raises(TypeError, match="the body gives bool"):
        while_loop(always, body, graft.ones(2))
    assert graph.functions == {}
