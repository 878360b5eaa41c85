"""Ops that combine the elements along axes."""

from collections.abc import Sequence
from typing import TypeAlias

from graft._ops import elementwise, shaping
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import (
    INDEX,
    Operand,
    asarray,
    kind,
    rank_of,
    to_axes,
    to_float,
    to_int32,
)
from graft._trace.nodes import dtype_of, emit

Axes: TypeAlias = int | Sequence[int] | None


def _reduce(op_type: str, x: Tensor, axis: Axes, keepdims: bool) -> Tensor:
    return emit(op_type, x, to_int32(to_axes(axis, rank_of(x))), keep_dims=bool(keepdims))


def _to_total(x: Operand) -> Tensor:
    """Totals of bools and small integers would overflow in their own dtype."""
    x = asarray(x)
    is_small = kind(dtype_of(x)) in "bi" and dtype_of(x).itemsize < INDEX.itemsize
    return asarray(x, INDEX) if is_small else x


@op
def sum(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.sum. Bools and small integers add up in int32."""
    return _reduce("Sum", _to_total(x), axis, keepdims)


@op
def prod(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.prod. Bools and small integers multiply in int32."""
    return _reduce("Prod", _to_total(x), axis, keepdims)


@op
def mean(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.mean."""
    return _reduce("Mean", to_float(x), axis, keepdims)


@op
def max(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.max. The greatest of no elements is the dtype's least value."""
    x = asarray(x)
    return _reduce("Any" if dtype_of(x).kind == "b" else "Max", x, axis, keepdims)


@op
def min(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.min. The least of no elements is the dtype's greatest value."""
    x = asarray(x)
    return _reduce("All" if dtype_of(x).kind == "b" else "Min", x, axis, keepdims)


@op
def all(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.all."""
    return min(asarray(x, bool), axis, keepdims=keepdims)


@op
def any(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.any."""
    return max(asarray(x, bool), axis, keepdims=keepdims)


@op
def count_nonzero(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.count_nonzero."""
    return sum(asarray(x, bool), axis, keepdims=keepdims)


@op
def var(x: Operand, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """As numpy.var."""
    x = to_float(x)
    squares = elementwise.square(elementwise.abs(x - mean(x, axis, keepdims=True)))
    return sum(squares, axis, keepdims=keepdims) / (shaping.size(x, axis) - ddof)


@op
def std(x: Operand, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
    """As numpy.std."""
    return elementwise.sqrt(var(x, axis, ddof=ddof, keepdims=keepdims))


@op
def logsumexp(x: Operand, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
    """Returns log(sum(exp(x))), without overflow."""
    x = to_float(x)
    peak = max(x, axis, keepdims=True)
    peak = shaping.stop_gradient(elementwise.where(elementwise.isfinite(peak), peak, 0))
    total = elementwise.log(sum(elementwise.exp(x - peak), axis, keepdims=True)) + peak
    return total if keepdims else shaping.squeeze(total, to_axes(axis, rank_of(x)))


def _find(op_type: str, x: Tensor, axis: int | None, keepdims: bool) -> Tensor:
    searched = _to_total(shaping.ravel(x) if axis is None else x)
    found = emit(op_type, searched, asarray(axis or 0), output_type=INDEX)
    return shaping.expand_dims(found, to_axes(axis, rank_of(x))) if keepdims else found


@op
def argmax(x: Operand, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.argmax, in int32."""
    return _find("ArgMax", asarray(x), axis, keepdims)


@op
def argmin(x: Operand, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """As numpy.argmin, in int32."""
    return _find("ArgMin", asarray(x), axis, keepdims)


def _accumulate(op_type: str, x: Operand, axis: int | None) -> Tensor:
    return emit(op_type, _to_total(shaping.ravel(x) if axis is None else x), asarray(axis or 0))


@op
def cumsum(x: Operand, axis: int | None = None) -> Tensor:
    """As numpy.cumsum."""
    return _accumulate("Cumsum", x, axis)


@op
def cumprod(x: Operand, axis: int | None = None) -> Tensor:
    """As numpy.cumprod."""
    return _accumulate("Cumprod", x, axis)


@op
def segment_sum(x: Operand, segment_ids: Operand, num_segments: int | Tensor) -> Tensor:
    """Adds each row of `x` to the row that its id names. A negative id drops the row."""
    return emit("UnsortedSegmentSum", _to_total(x), to_int32(segment_ids), to_int32(num_segments))
