"""NumPy's subscripts, to read and to update."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from graft._ops import creation, elementwise, shaping
from graft._tensor import Tensor
from graft._trace.checks import require_equal
from graft._trace.context import op
from graft._trace.convert import (
    INDEX,
    Operand,
    Size,
    asarray,
    is_literal,
    rank_of,
    static_shape,
    to_axis,
    to_index,
    to_int32,
    unify,
)
from graft._trace.nodes import dtype_of, emit

#: None adds an axis. Each of the others stands for one axis of the tensor.
_Subscript: TypeAlias = "slice[Any, Any, Any] | Size | None"
_ALL = slice(None)


@op
def nonzero(x: Operand) -> tuple[Tensor, ...]:
    """As numpy.nonzero, in int32."""
    return shaping.unstack(asarray(emit("Where", asarray(x, bool)), INDEX), 1)


def _is_array(subscript: _Subscript) -> bool:
    return isinstance(subscript, Tensor) and rank_of(subscript) > 0


def _is_position(subscript: _Subscript) -> bool:
    return subscript is not None and not isinstance(subscript, slice)


def _is_whole(subscript: _Subscript) -> bool:
    return isinstance(subscript, slice) and all(
        bound is None for bound in (subscript.start, subscript.stop, subscript.step)
    )


def _is_mask(item: object) -> bool:
    return isinstance(item, Tensor) and dtype_of(item).kind == "b"


def _read_item(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, (int, np.integer)) and not isinstance(item, bool):
        return int(item)
    tensor = to_index(item) if is_literal(item) and not np.size(item) else asarray(item)
    if _is_mask(tensor) and rank_of(tensor) == 0:
        raise IndexError("a single bool is no index; use graft.where or graft.cond")
    return tensor if _is_mask(tensor) else to_index(tensor)


def _check_mask(mask: Tensor, x: Tensor, axis: int) -> Tensor:
    for given, wanted in zip(shaping.shape(mask), shaping.shape(x)[axis:], strict=False):
        mask = require_equal(mask, given, wanted, "the mask's size and the tensor's differ:")
    return mask


class _Selection:
    """The elements of `x` that a key selects."""

    def __init__(self, x: Tensor, key: object) -> None:
        self.x = x
        items = [_read_item(item) for item in (key if isinstance(key, tuple) else (key,))]
        widths = [
            rank_of(item) if _is_mask(item) else int(item is not None and item is not Ellipsis)
            for item in items
        ]
        spare = rank_of(x) - sum(widths)
        if spare < 0:
            raise IndexError(f"{sum(widths)} indices are too many for rank {rank_of(x)}")
        if sum(item is Ellipsis for item in items) > 1:
            raise IndexError("an index can have only one ellipsis")
        # Even an ellipsis that stands for no axes keeps positions apart.
        places = [n for n, item in enumerate(items) if item is not Ellipsis and _is_position(item)]
        self.are_adjacent = not places or places[-1] - places[0] < len(places)
        if not any(item is Ellipsis for item in items):
            items.append(Ellipsis)

        self.subscripts: list[_Subscript] = []
        for item in items:
            if item is Ellipsis:
                self.subscripts += [_ALL] * spare
            elif _is_mask(item):
                axis = sum(each is not None for each in self.subscripts)
                self.subscripts += nonzero(_check_mask(item, x, axis))
            else:
                self.subscripts.append(item)
        indexed = [each for each in self.subscripts if each is not None]
        for axis, (each, size) in enumerate(zip(indexed, static_shape(x), strict=True)):
            if isinstance(each, int) and size is not None and not -size <= each < size:
                raise IndexError(f"index {each} is out of range for axis {axis} of size {size}")
        while self.subscripts and _is_whole(self.subscripts[-1]):
            self.subscripts.pop()
        self.has_arrays = any(map(_is_array, self.subscripts))

    def read(self, x: Tensor) -> Tensor:
        """Selects from a tensor of the same shape."""
        if not self.has_arrays:
            return _slice("StridedSlice", x, self.subscripts)
        axes = [axis for axis, each in enumerate(self.subscripts) if _is_position(each)]
        x = _slice("StridedSlice", x, [_ALL if _is_position(s) else s for s in self.subscripts])
        if len(axes) == 1:
            return take(x, self.subscripts[axes[0]], axes[0])  # type: ignore[arg-type]
        x = shaping.moveaxis(x, axes, range(len(axes)))
        coordinates = self._stack_positions(x)
        gathered = emit("GatherNd", x, coordinates)
        if not self.are_adjacent:
            return gathered
        rank = rank_of(coordinates) - 1
        return shaping.moveaxis(gathered, range(rank), range(axes[0], axes[0] + rank))

    def _stack_positions(self, x: Tensor) -> Tensor:
        """Returns the coordinates that the positions give, in the first axes of `x`."""
        positions: list[Any] = [each for each in self.subscripts if _is_position(each)]
        wrapped = [_wrap(each, x, axis) for axis, each in enumerate(positions)]
        return shaping.stack(shaping.broadcast_arrays(*wrapped), -1)

    def update(
        self, scatter: str, combine: Callable[[Tensor, Tensor], Tensor] | None, value: Tensor
    ) -> Tensor:
        x = self.x
        if self.subscripts and all(map(_is_position, self.subscripts)):
            coordinates = self._stack_positions(x)
            rows = (*shaping.shape(coordinates)[:-1], *shaping.shape(x)[len(self.subscripts) :])
            return _scatter(scatter, x, coordinates, shaping.broadcast_to(value, rows))
        if not self.has_arrays:
            old = self.read(x)
            new = shaping.broadcast_to(value, shaping.shape(old))
            new = combine(old, new) if combine else new
            if all(map(_is_whole, self.subscripts)):
                return new
            return _slice("TensorStridedSliceUpdate", x, self.subscripts, new)
        sizes = shaping.shape(x)
        offsets = self.read(shaping.reshape(creation.arange(shaping.size(x)), sizes))
        value = shaping.broadcast_to(value, shaping.shape(offsets))
        flat = _scatter(scatter, shaping.ravel(x), shaping.expand_dims(offsets, -1), value)
        return shaping.reshape(flat, sizes)


def _scatter(op_type: str, x: Tensor, coordinates: Tensor, rows: Tensor) -> Tensor:
    if rank_of(coordinates) == 1:
        coordinates, rows = shaping.expand_dims(coordinates, 0), shaping.expand_dims(rows, 0)
    return emit(op_type, x, coordinates, rows)


def _slice(op_type: str, x: Tensor, subscripts: list[_Subscript], *value: Tensor) -> Tensor:
    """Applies subscripts that hold no arrays."""
    if all(map(_is_whole, subscripts)):
        return x
    bounds: list[tuple[Any, Any, Any]] = []
    masks: dict[str, Any] = dict.fromkeys(
        ("begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask"), 0
    )
    for place, each in enumerate(subscripts):
        if isinstance(each, slice):
            masks["begin_mask"] |= (each.start is None) << place
            masks["end_mask"] |= (each.stop is None) << place
            bounds.append((_bound(each.start, 0), _bound(each.stop, 0), _bound(each.step, 1)))
        elif each is None:
            masks["new_axis_mask"] |= 1 << place
            bounds.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= 1 << place
            bounds.append((each, each + 1, 1))
    vectors = unify(*(to_index(column) for column in zip(*bounds, strict=True)))
    return emit(op_type, x, *vectors, *value, **masks)


def _bound(given: Any, default: int) -> Any:
    """A slice clamps its bounds, so one that int32 cannot hold is as good as its limit."""
    if isinstance(given, (int, np.integer)):
        return max(-(2**31) + 1, min(int(given), 2**31 - 1))
    return default if given is None else given


def _wrap(indices: Operand, x: Tensor, axis: int) -> Tensor:
    """Counts negative indices from the end."""
    if isinstance(indices, int) and indices >= 0:
        return asarray(indices)
    indices = to_index(indices)
    wrapped = indices + shaping.size(x, axis)
    # One that is out of range stays as it was written, for the error.
    return elementwise.where((indices < 0) & (wrapped >= 0), wrapped, indices)


@op
def getitem(x: Operand, key: object) -> Tensor:
    x = asarray(x)
    return _Selection(x, key).read(x)


@op
def take(x: Operand, indices: Operand, axis: int | None = None) -> Tensor:
    """As numpy.take."""
    x = shaping.ravel(x) if axis is None else asarray(x)
    axis = to_axis(axis or 0, rank_of(x))
    return emit("GatherV2", x, _wrap(indices, x, axis), asarray(axis))


@op
def take_along_axis(x: Operand, indices: Operand, axis: int = -1) -> Tensor:
    """As numpy.take_along_axis."""
    x, indices = asarray(x), to_index(indices)
    rank = rank_of(x)
    if rank_of(indices) != rank:
        raise ValueError(f"the indices have rank {rank_of(indices)}, but the tensor has {rank}")
    x, indices = shaping.moveaxis(x, axis, -1), shaping.moveaxis(indices, axis, -1)
    outer = emit("BroadcastArgs", *(to_int32(shaping.shape(t)[:-1]) for t in (x, indices)))
    x, indices = (
        shaping.broadcast_to(t, shaping.concatenate([outer, shaping.shape(t)[-1:]]))
        for t in (x, indices)
    )
    taken = emit("GatherV2", x, _wrap(indices, x, -1), asarray(rank - 1), batch_dims=rank - 1)
    return shaping.moveaxis(taken, -1, axis)


@op
def _update(
    x: Operand,
    key: object,
    value: Operand,
    scatter: str,
    combine: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> Tensor:
    x = asarray(x)
    value = asarray(value, dtype_of(x))
    if (
        isinstance(key, Tensor)
        and _is_mask(key)
        and rank_of(value) == 0 < rank_of(key) <= rank_of(x)
    ):
        # A choice for each element needs no list of the chosen.
        mask = shaping.expand_dims(_check_mask(key, x, 0), range(rank_of(key), rank_of(x)))
        return elementwise.where(mask, combine(x, value) if combine else value, x)
    return _Selection(x, key).update(scatter, combine, value)


class At:
    """`x.at[key]`, whose methods return `x` with the selected elements changed.

    A value broadcasts to the selection, and takes the dtype of `x`.
    """

    def __init__(self, x: Operand, key: object = ...) -> None:
        self._x, self._key = x, key

    def __getitem__(self, key: object) -> "At":
        return At(self._x, key)

    def set(self, value: Operand) -> Tensor:
        """As `x[key] = value` in NumPy."""
        return _update(self._x, self._key, value, "TensorScatterUpdate")

    def add(self, value: Operand) -> Tensor:
        """As numpy.add.at: an element that is selected twice gets both values."""
        return _update(self._x, self._key, value, "TensorScatterAdd", elementwise.add)

    def min(self, value: Operand) -> Tensor:
        """As numpy.minimum.at."""
        return _update(self._x, self._key, value, "TensorScatterMin", elementwise.minimum)

    def max(self, value: Operand) -> Tensor:
        """As numpy.maximum.at."""
        return _update(self._x, self._key, value, "TensorScatterMax", elementwise.maximum)
