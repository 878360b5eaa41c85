"""Ops that make tensors from sizes and numbers."""

from collections.abc import Sequence

from numpy.typing import DTypeLike

from graft._ops import shaping
from graft._ops.elementwise import equal, maximum, minimum, where
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import (
    Operand,
    Shape,
    Size,
    asarray,
    rank_of,
    to_dtype,
    to_int32,
    to_shape,
    unify,
)
from graft._trace.nodes import dtype_of, emit


def placeholder(
    dtype: DTypeLike, shape: Sequence[int | None] | None = None, name: str = "Placeholder"
) -> Tensor:
    """Adds an input to the default graph. A size of None is any size."""
    return emit("Placeholder", name=name, dtype=to_dtype(dtype), shape=shape)


@op
def full(shape: Shape, fill_value: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """As numpy.full."""
    value = asarray(fill_value, dtype)
    if rank_of(value) > 0:
        return shaping.broadcast_to(value, shape)
    return emit("Fill", to_shape(shape), value)


@op
def zeros(shape: Shape, dtype: DTypeLike = float) -> Tensor:
    """As numpy.zeros, but float32 by default."""
    return full(shape, 0, dtype)


@op
def ones(shape: Shape, dtype: DTypeLike = float) -> Tensor:
    """As numpy.ones, but float32 by default."""
    return full(shape, 1, dtype)


@op
def full_like(x: Operand, fill_value: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """As numpy.full_like."""
    x = asarray(x)
    return full(emit("Shape", x), fill_value, dtype_of(x) if dtype is None else dtype)


@op
def zeros_like(x: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """As numpy.zeros_like."""
    return full_like(x, 0, dtype)


@op
def ones_like(x: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """As numpy.ones_like."""
    return full_like(x, 1, dtype)


@op
def arange(
    start: Operand, stop: Operand | None = None, step: Operand = 1, dtype: DTypeLike | None = None
) -> Tensor:
    """As numpy.arange."""
    first, last, stride = unify(*((0, start) if stop is None else (start, stop)), step, least="i")
    # TensorFlow refuses a range that NumPy leaves empty.
    last = where(stride > 0, maximum(first, last), minimum(first, last))
    return asarray(emit("Range", first, last, stride), dtype)


@op
def linspace(start: Operand, stop: Operand, num: Size = 50) -> Tensor:
    """Returns `num` evenly spaced numbers, from the scalar `start` to the scalar `stop`."""
    return emit("LinSpace", *unify(start, stop, least="f"), to_int32(num, "num"))


def _diagonals(rows: Size, columns: Size) -> Tensor:
    """Numbers each element of a matrix by its diagonal."""
    return arange(columns) - shaping.expand_dims(arange(rows), 1)


@op
def eye(n: Size, m: Size | None = None, k: Size = 0, dtype: DTypeLike = float) -> Tensor:
    """As numpy.eye, but float32 by default."""
    return asarray(equal(_diagonals(n, n if m is None else m), k), dtype)


@op
def tril(x: Operand, k: Size = 0) -> Tensor:
    """As numpy.tril."""
    x = asarray(x)
    return where(_diagonals(*shaping.shape(x)[-2:]) <= k, x, False)


@op
def triu(x: Operand, k: Size = 0) -> Tensor:
    """As numpy.triu."""
    x = asarray(x)
    return where(_diagonals(*shaping.shape(x)[-2:]) >= k, x, False)


@op
def diag(x: Operand) -> Tensor:
    """Returns the matrix that has the vector `x` as its diagonal, or a matrix's diagonal."""
    x = asarray(x)
    return emit("MatrixDiag" if rank_of(x) == 1 else "MatrixDiagPart", x)
