"""Random numbers, for tracing.

Without a `key`, an op draws afresh each time that it runs, from the module's seed. A key is two
integers, and the same key always draws the same numbers, in TensorFlow too.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from graft._ops import creation, elementwise, reduction, search, shaping
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import (
    Operand,
    Shape,
    Size,
    asarray,
    rank_of,
    to_float,
    to_int32,
    to_integers,
    to_shape,
)
from graft._trace.nodes import dtype_of, emit

__all__ = ["categorical", "integers", "normal", "permutation", "uniform"]


def _draw(
    op_types: tuple[str, str], key: Operand | None, shape: Shape, *bounds: Tensor, **attrs: Any
) -> Tensor:
    stateful, stateless = op_types
    if key is None:
        return emit(stateful, to_shape(shape), *bounds, **attrs)
    # All of a key's bits count, whatever its sign.
    words = to_integers(key, "a key")
    words = asarray(words, np.int64 if dtype_of(words).itemsize == 8 else np.int32)
    return emit(stateless, to_shape(shape), words, *bounds, **attrs)


def _draw_floats(
    op_types: tuple[str, str], key: Operand | None, size: Shape | None, shift: Tensor, scale: Tensor
) -> Tensor:
    size = shaping.shape(shift + scale) if size is None else size
    return _draw(op_types, key, size, dtype=shift.dtype) * scale + shift


@op
def uniform(
    low: Operand = 0.0,
    high: Operand = 1.0,
    size: Shape | None = None,
    *,
    dtype: DTypeLike = float,
    key: Operand | None = None,
) -> Tensor:
    """Draws floats from [low, high). By default there are as many as the bounds broadcast to."""
    low = asarray(low, dtype)
    op_types = ("RandomUniform", "StatelessRandomUniform")
    return _draw_floats(op_types, key, size, low, asarray(high, dtype) - low)


@op
def normal(
    loc: Operand = 0.0,
    scale: Operand = 1.0,
    size: Shape | None = None,
    *,
    dtype: DTypeLike = float,
    key: Operand | None = None,
) -> Tensor:
    """Draws floats with the mean `loc` and the standard deviation `scale`."""
    op_types = ("RandomStandardNormal", "StatelessRandomNormal")
    return _draw_floats(op_types, key, size, asarray(loc, dtype), asarray(scale, dtype))


@op
def integers(
    low: Size,
    high: Size | None = None,
    size: Shape = (),
    *,
    dtype: DTypeLike = int,
    key: Operand | None = None,
) -> Tensor:
    """Draws integers from [low, high), or from [0, low)."""
    bounds = (asarray(bound, dtype) for bound in ((0, low) if high is None else (low, high)))
    return _draw(("RandomUniformInt", "StatelessRandomUniformInt"), key, size, *bounds)


@op
def categorical(logits: Operand, *, key: Operand | None = None) -> Tensor:
    """Draws an index along the last axis, with the probabilities softmax(logits)."""
    logits = to_float(logits)
    # TensorFlow's Multinomial draws other numbers on other counts of threads.
    units = uniform(np.finfo(np.float32).tiny, 1, shaping.shape(logits), key=key)
    return reduction.argmax(logits - elementwise.log(-elementwise.log(units)), -1)


@op
def permutation(x: Operand, *, key: Operand | None = None) -> Tensor:
    """Shuffles the rows of `x`, or for an integer the range up to it."""
    x = asarray(x)
    if rank_of(x) == 0:
        x = creation.arange(to_int32(x, "a count"))
    ranks = integers(-(2**31), 2**31 - 1, shaping.size(x, 0), key=key)
    return x[search.argsort(ranks)]
