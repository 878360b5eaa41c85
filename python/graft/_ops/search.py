"""Ops that order elements, and find them."""

from typing import Literal

from graft._ops import shaping
from graft._ops.indexing import take_along_axis
from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import Operand, Size, asarray, kind, to_int32, unify
from graft._trace.nodes import dtype_of, emit, emit_all


@op
def top_k(x: Operand, k: Size, axis: int = -1) -> tuple[Tensor, Tensor]:
    """Returns the `k` greatest elements in falling order, and their indices. Ties keep order."""
    values, indices = emit_all("TopKV2", shaping.moveaxis(x, axis, -1), to_int32(k, "k"))
    return shaping.moveaxis(values, -1, axis), shaping.moveaxis(indices, -1, axis)


@op
def argsort(x: Operand, axis: int = -1, *, descending: bool = False) -> Tensor:
    """As numpy.argsort, in int32. Equal elements keep their order."""
    (keys,) = unify(x, least="i")
    count = shaping.size(keys, axis)
    if descending:
        return top_k(keys, count, axis)[1]
    if kind(dtype_of(keys)) == "i":
        return top_k(~keys, count, axis)[1]
    # Negating would put NaN first.
    return count - 1 - shaping.flip(top_k(shaping.flip(keys, axis), count, axis)[1], axis)


@op
def sort(x: Operand, axis: int = -1, *, descending: bool = False) -> Tensor:
    """As numpy.sort."""
    x = asarray(x)
    if dtype_of(x).kind == "b":
        return take_along_axis(x, argsort(x, axis, descending=descending), axis)
    falling = top_k(x, shaping.size(x, axis), axis)[0]
    return falling if descending else shaping.flip(falling, axis)


@op
def searchsorted(a: Operand, v: Operand, side: Literal["left", "right"] = "left") -> Tensor:
    """As numpy.searchsorted, in int32."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    a, v = unify(a, v, least="i")
    found = emit(
        "LowerBound" if side == "left" else "UpperBound",
        shaping.expand_dims(a, 0),
        shaping.reshape(v, (1, -1)),
    )
    return shaping.reshape(found, shaping.shape(v))


@op
def unique(x: Operand) -> Tensor:
    """Returns the distinct elements, sorted."""
    return sort(emit_all("Unique", shaping.ravel(x))[0])
