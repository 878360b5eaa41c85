"""Ops that measure tensors, and that move their elements about."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from graft._tensor import Tensor
from graft._trace.context import op
from graft._trace.convert import (
    Operand,
    Shape,
    Size,
    asarray,
    rank_of,
    static_shape,
    to_axes,
    to_axis,
    to_index,
    to_int32,
    to_list,
    to_shape,
    unify,
)
from graft._trace.nodes import dtype_of, emit, emit_all


@op
def shape(x: Operand) -> tuple[Size, ...]:
    """Returns each size: an int where it is known, and otherwise an int32 tensor."""
    x = asarray(x)
    known = static_shape(x)
    measured = emit_all("Unpack", emit("Shape", x), num=len(known)) if None in known else []
    return tuple(measured[axis] if size is None else size for axis, size in enumerate(known))


@op
def ndim(x: Operand) -> int:
    """Returns the rank, which is known while tracing."""
    return rank_of(asarray(x))


@op
def size(x: Operand, axis: int | Sequence[int] | None = None) -> Size:
    """Returns the number of elements, along some axes or in all, as graft.shape would."""
    x = asarray(x)
    axes = to_axes(axis, rank_of(x))
    known = static_shape(x)
    sizes = shape(x) if any(known[each] is None for each in axes) else [n or 0 for n in known]
    return functools.reduce(operator.mul, [sizes[each] for each in axes] or [1])


@op
def astype(x: Operand, dtype: DTypeLike) -> Tensor:
    """As numpy.astype."""
    return asarray(asarray(x), dtype)


@op
def identity(x: Operand, name: str | None = None) -> Tensor:
    """Adds a node that copies `x`, to give it a name or a control dependency."""
    return emit("Identity", asarray(x), name=name)


@op
def stop_gradient(x: Operand) -> Tensor:
    """Returns `x`, through which no gradient flows."""
    return emit("StopGradient", asarray(x))


@op
def ensure_shape(x: Operand, shape: Sequence[int | None]) -> Tensor:
    """Returns `x`, known to have `shape`. A call in which it has not fails."""
    return emit("EnsureShape", asarray(x), shape=shape)


@op
def reshape(x: Operand, shape: Shape) -> Tensor:
    """As numpy.reshape."""
    return emit("Reshape", asarray(x), to_shape(shape))


@op
def ravel(x: Operand) -> Tensor:
    """As numpy.ravel."""
    return reshape(x, -1)


@op
def broadcast_to(x: Operand, shape: Shape) -> Tensor:
    """As numpy.broadcast_to."""
    return emit("BroadcastTo", asarray(x), to_shape(shape))


@op
def broadcast_arrays(*operands: Operand) -> tuple[Tensor, ...]:
    """As numpy.broadcast_arrays."""
    tensors = tuple(map(asarray, operands))
    if len(tensors) < 2 or all(rank_of(each) == 0 for each in tensors):
        return tensors
    common = functools.reduce(
        functools.partial(emit, "BroadcastArgs"), [emit("Shape", each) for each in tensors]
    )
    return tuple(broadcast_to(each, common) for each in tensors)


@op
def expand_dims(x: Operand, axis: int | Sequence[int]) -> Tensor:
    """As numpy.expand_dims."""
    x = asarray(x)
    for each in sorted(to_axes(axis, rank_of(x) + len(to_list(axis)))):
        x = emit("ExpandDims", x, asarray(each))
    return x


@op
def squeeze(x: Operand, axis: int | Sequence[int] | None = None) -> Tensor:
    """As numpy.squeeze. Without `axis`, all sizes must be known."""
    x = asarray(x)
    if axis is None:
        if None in static_shape(x):
            raise ValueError(f"the sizes of '{x.name}' are not all known, so name the axes")
        axis = [each for each, size in enumerate(static_shape(x)) if size == 1]
    axes = to_axes(axis, rank_of(x))
    return emit("Squeeze", x, squeeze_dims=axes) if axes else x


@op
def transpose(x: Operand, axes: Sequence[int] | None = None) -> Tensor:
    """As numpy.transpose."""
    x = asarray(x)
    unmoved = list(range(rank_of(x)))
    order = unmoved[::-1] if axes is None else to_axes(axes, rank_of(x))
    return x if order == unmoved else emit("Transpose", x, asarray(order))


@op
def swapaxes(x: Operand, axis1: int, axis2: int) -> Tensor:
    """As numpy.swapaxes."""
    x = asarray(x)
    order = list(range(rank_of(x)))
    first, second = to_axes((axis1, axis2), len(order))
    order[first], order[second] = second, first
    return transpose(x, order)


@op
def moveaxis(x: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    """As numpy.moveaxis."""
    x = asarray(x)
    moved = to_axes(source, rank_of(x))
    order = [axis for axis in range(rank_of(x)) if axis not in moved]
    for place, axis in sorted(zip(to_axes(destination, rank_of(x)), moved, strict=True)):
        order.insert(place, axis)
    return transpose(x, order)


def _unify_parts(parts: Sequence[Operand]) -> list[Tensor]:
    if len(parts) == 0:
        raise ValueError("there is nothing to join")
    return unify(*parts)


@op
def concatenate(parts: Sequence[Operand], axis: int | None = 0) -> Tensor:
    """As numpy.concatenate."""
    tensors = _unify_parts(parts)
    if axis is None:
        tensors, axis = list(map(ravel, tensors)), 0
    return emit("ConcatV2", tensors, asarray(axis)) if len(tensors) > 1 else tensors[0]


@op
def stack(parts: Sequence[Operand], axis: int = 0) -> Tensor:
    """As numpy.stack."""
    return emit("Pack", _unify_parts(parts), axis=axis)


@op
def unstack(x: Operand, axis: int = 0) -> tuple[Tensor, ...]:
    """As numpy.unstack. The size along `axis` must be known."""
    x = asarray(x)
    count = static_shape(x)[to_axis(axis, rank_of(x))]
    if count is None:
        raise TypeError(
            f"the size of '{x.name}' along axis {axis} is not known until run time, so Python "
            "cannot count its parts; use graft.scan, graft.map_fn or graft.while_loop, or fix the "
            "size in the input signature"
        )
    return tuple(emit_all("Unpack", x, num=count, axis=axis))


@op
def split(x: Operand, indices_or_sections: int | Sequence[Size], axis: int = 0) -> list[Tensor]:
    """As numpy.split."""
    x = asarray(x)
    axis = to_axis(axis, rank_of(x))
    if isinstance(indices_or_sections, (int, np.integer)):
        if indices_or_sections < 1:
            raise ValueError(f"cannot split into {indices_or_sections} parts")
        return emit_all("Split", asarray(axis), x, num_split=indices_or_sections)
    bounds = itertools.pairwise([None, *indices_or_sections, None])
    return [x[(*[slice(None)] * axis, slice(*each))] for each in bounds]


@op
def tile(x: Operand, reps: Size | Sequence[Size]) -> Tensor:
    """As numpy.tile."""
    x = asarray(x)
    counts = to_list(reps)
    x = expand_dims(x, range(len(counts) - rank_of(x)))
    return emit("Tile", x, to_shape([1] * (rank_of(x) - len(counts)) + counts))


@op
def repeat(x: Operand, repeats: Size, axis: int | None = None) -> Tensor:
    """As numpy.repeat, with one count for all elements."""
    if getattr(repeats, "shape", None) or isinstance(repeats, Sequence):
        raise ValueError("repeat takes one count for all elements; for others, use graft.take")
    x = ravel(x) if axis is None else asarray(x)
    axis = to_axis(axis or 0, rank_of(x))
    sizes = shape(x)
    before, after = sizes[:axis], sizes[axis + 1 :]
    repeated = broadcast_to(expand_dims(x, axis + 1), (*before, sizes[axis], repeats, *after))
    return reshape(repeated, (*before, sizes[axis] * repeats, *after))


@op
def pad(
    x: Operand,
    pad_width: ArrayLike | Tensor | Sequence[Sequence[Size]],
    mode: Literal["constant", "reflect", "symmetric"] = "constant",
    constant_values: Operand = 0,
) -> Tensor:
    """As numpy.pad, with one constant for all sides."""
    x = asarray(x)
    widths = broadcast_to(to_int32(pad_width, "pad_width"), (rank_of(x), 2))
    if mode == "constant":
        return emit("PadV2", x, widths, asarray(constant_values, dtype_of(x)))
    return emit("MirrorPad", x, widths, mode=mode.upper())


@op
def flip(x: Operand, axis: int | Sequence[int] | None = None) -> Tensor:
    """As numpy.flip."""
    x = asarray(x)
    return emit("ReverseV2", x, to_int32(to_axes(axis, rank_of(x))))


@op
def roll(x: Operand, shift: Operand, axis: int | Sequence[int] | None = None) -> Tensor:
    """As numpy.roll."""
    x = asarray(x)
    if axis is None:
        return reshape(roll(ravel(x), shift, 0), shape(x))
    axes = to_axes(axis, rank_of(x))
    shifts = broadcast_to(to_index(shift, "shift"), len(axes))
    if dtype_of(shifts) == np.int64:
        # TensorFlow's kernel keeps only 32 bits of a shift.
        shifts %= asarray([size(x, each) for each in axes]).clip(1)
    return emit("Roll", x, shifts, to_int32(axes))
