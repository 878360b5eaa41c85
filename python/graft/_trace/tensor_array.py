"""Lists of tensors."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any

from numpy.typing import DTypeLike

from graft._tensor import Tensor
from graft._trace.checks import require_shape
from graft._trace.context import op
from graft._trace.convert import (
    DType,
    Operand,
    Size,
    asarray,
    static_shape,
    to_dtype,
    to_fitting,
    to_int32,
)
from graft._trace.nodes import emit, emit_all
from graft._trace.spec import Sizes, join_sizes, to_sizes


@dataclasses.dataclass(frozen=True)
class ArraySpec:
    """What is known of a TensorArray."""

    dtype: DType
    declared: Sizes
    may_grow: bool
    size: int | None
    #: A shape that covers all that has been written, unless nothing has.
    written: tuple[Sizes] | tuple[()] = ()

    @property
    def element_shape(self) -> Sizes:
        return self.written[0] if self.written else self.declared

    def after_writing(self, shape: Sizes) -> "ArraySpec":
        return dataclasses.replace(self, written=(join_sizes(shape, *self.written or [shape]),))

    def join(self, other: "ArraySpec") -> "ArraySpec":
        joined = self.after_writing(*other.written) if other.written else self
        return dataclasses.replace(
            joined,
            declared=join_sizes(self.declared, other.declared),
            size=self.size if self.size == other.size else None,
        )


def _encode(shape: Sizes) -> Tensor:
    return to_int32(-1 if shape is None else [-1 if size is None else size for size in shape])


class TensorArray:
    """A list of tensors of one dtype, which a loop can fill. Their shapes may differ.

    It is a value: a method that changes it returns a new one. An element that was never written
    reads as zeros, if all its sizes are known.

    Args:
        size: The number of elements.
        dynamic_size: Whether a write past the end makes it longer.
        element_shape: What every element's shape must fit. A loop needs this only to read an array
            before it first writes to it.
    """

    __module__ = "graft"

    def __init__(
        self,
        dtype: DTypeLike,
        size: Size = 0,
        dynamic_size: bool = False,
        element_shape: Iterable[int | None] | None = None,
    ) -> None:
        if isinstance(size, int) and size < 0:
            raise ValueError(f"a TensorArray cannot have the size {size}")
        known = size if isinstance(size, int) and not dynamic_size else None
        self._spec = ArraySpec(to_dtype(dtype), to_sizes(element_shape), dynamic_size, known)
        self._tensor = _reserve(self._spec, size)

    @property
    def dtype(self) -> DType:
        return self._spec.dtype

    @property
    def element_shape(self) -> Sizes:
        """What is known of the elements' shapes, from the writes so far."""
        return self._spec.element_shape

    def _evolve(self, handle: Tensor, spec: ArraySpec) -> "TensorArray":
        array = copy.copy(self)
        array._tensor, array._spec = handle, spec
        return array

    def _read(self, op_type: str, indices: Tensor) -> Tensor:
        shape = _encode(self.element_shape)
        return emit(op_type, self._tensor, indices, shape, element_dtype=self.dtype)

    def _accept(self, value: Operand, shape: Sizes) -> Tensor:
        what = "what is written to this TensorArray"
        return require_shape(to_fitting(value, self.dtype, what), shape, what)

    @op
    def size(self) -> Tensor:
        """Returns the number of elements."""
        return emit("TensorListLength", self._tensor)

    @op
    def read(self, index: Size) -> Tensor:
        """Returns the element at `index`, which counts from 0."""
        return self._read("TensorListGetItem", to_int32(index))

    @op
    def gather(self, indices: Operand) -> Tensor:
        """Stacks the elements at `indices`."""
        return self._read("TensorListGather", to_int32(indices))

    @op
    def stack(self) -> Tensor:
        """Returns the elements, which must have one shape, as the rows of a tensor."""
        return self._stack(_encode(self.element_shape))

    def _stack(self, sizes: Tensor) -> Tensor:
        count = -1 if self._spec.size is None else self._spec.size
        attrs: dict[str, Any] = {"element_dtype": self.dtype, "num_elements": count}
        return emit("TensorListStack", self._tensor, sizes, **attrs)

    @op
    def concat(self) -> Tensor:
        """Joins the elements along their first axis."""
        shape = self.element_shape
        inputs = self._tensor, _encode(shape and (None, *shape[1:])), asarray([], "int64")
        return emit_all("TensorListConcatV2", *inputs, element_dtype=self.dtype)[0]

    @op
    def write(self, index: Size, value: Operand) -> "TensorArray":
        """Returns the array with `value` at `index`."""
        value = self._accept(value, self._spec.declared)
        handle = emit(
            "TensorListSetItem",
            self._tensor,
            to_int32(index),
            value,
            resize_if_index_out_of_bounds=self._spec.may_grow,
        )
        return self._evolve(handle, self._spec.after_writing(value.shape))

    @op
    def append(self, value: Operand) -> "TensorArray":
        """Returns the array with one more element."""
        value = self._accept(value, self._spec.declared)
        spec = dataclasses.replace(self._spec.after_writing(value.shape), size=None)
        return self._evolve(emit("TensorListPushBack", self._tensor, value), spec)

    @op
    def unstack(self, value: Operand) -> "TensorArray":
        """Returns an array whose elements are the rows of `value`."""
        declared = self._spec.declared
        value = self._accept(value, None if declared is None else (None, *declared))
        if not (shape := static_shape(value)):
            raise ValueError("a scalar has no rows")
        size = None if self._spec.may_grow else shape[0]
        spec = dataclasses.replace(self._spec, size=size, written=(shape[1:],))
        return self._evolve(emit("TensorListFromTensor", value, _encode(declared)), spec)

    def __repr__(self) -> str:
        return f"<graft.TensorArray dtype={self.dtype} element_shape={self.element_shape}>"


@op
def _reserve(spec: ArraySpec, size: Size) -> Tensor:
    shape = _encode(spec.declared)
    return emit("TensorListReserve", shape, to_int32(size, "a size"), element_dtype=spec.dtype)
