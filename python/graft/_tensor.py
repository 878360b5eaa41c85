"""One output of an op."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from graft._attributes import decode_attribute
from graft._native import call
from graft._operators import Operators
from graft._types import DType, Shape, list_sizes, make_dtype

if TYPE_CHECKING:
    from graft._graph import Graph
    from graft._operation import Operation


class Tensor(Operators):
    """An output of an operation. There is one object for each, so `is` compares them.

    Its operators and NumPy-style methods add nodes. Using a tensor of a deleted op raises
    ValueError.
    """

    __module__ = "graft"

    _op: Operation
    _handle: tuple[int, int]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("a tensor is made by an op; use graft.asarray or graft.placeholder")

    @classmethod
    def _adopt(cls, op: Operation, value_index: int) -> Tensor:
        tensor = cls.__new__(cls)
        tensor._op, tensor._handle = op, (op._handle, value_index)
        return tensor

    def __copy__(self) -> Tensor:
        return self

    def __deepcopy__(self, memo: object) -> Tensor:
        return self

    def _read(self) -> Tensor:
        return self

    @property
    def op(self) -> Operation:
        return self._op

    @property
    def value_index(self) -> int:
        return self._handle[1]

    @property
    def graph(self) -> Graph:
        return self._op._graph

    @property
    def name(self) -> str:
        return f"{self._op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        return self._op.device

    @property
    def dtype(self) -> DType:
        """A NumPy dtype, or else a string such as "resource"."""
        return make_dtype(call("dtype", self._handle))

    @property
    def shape(self) -> Shape | None:
        """A tuple with None for each unknown size, or None if the rank is unknown.

        It is inferred from the graph as it is now.
        """
        sizes = call("shape", self.graph._model, self._handle)
        return None if sizes is None else Shape(sizes)

    def get_shape(self) -> Shape | None:
        return self.shape

    def set_shape(self, shape: Iterable[int | None] | None) -> None:
        """Adds to what is inferred, on trust. An edit that may change the shape drops it."""
        sizes, known = list_sizes(shape), self.shape
        if sizes is None:
            return
        if known is not None:
            pairs = list(zip(known, sizes, strict=False))
            if len(known) != len(sizes) or any(None not in p and p[0] != p[1] for p in pairs):
                raise ValueError(f"'{self.name}' has the shape {known}, so not {tuple(sizes)}")
            sizes = [new if old is None else old for old, new in pairs]
        shapes = [sizes if each is self else each.shape for each in self._op.outputs]
        self._op.set_attr("_output_shapes", shapes)

    @property
    def constant_value(self) -> NDArray[Any] | None:
        """The value that the tensor has on every run, if that is known."""
        value: NDArray[Any] | None = decode_attribute(
            call("constant", self.graph._model, self._handle)
        )
        return value

    def consumers(self) -> list[Operation]:
        """The distinct ops that use the tensor, in the graph's order."""
        return self.graph._get_ops(call("consumers", self._handle))

    def __repr__(self) -> str:
        if self._op.is_deleted:
            return "<graft.Tensor of a deleted op>"
        return f"<graft.Tensor '{self.name}' shape={self.shape} dtype={self.dtype}>"
