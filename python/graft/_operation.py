"""One node of a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from graft._attributes import decode_attribute, encode_attribute, give_dtype
from graft._graph_def import make_node_def
from graft._native import call
from graft._tensor import Tensor

if TYPE_CHECKING:
    from graft._graph import Graph


class Operation:
    """A node of a graph. There is one object for each, so `is` compares them.

    What it gives is the graph as it is now. Using a deleted op raises ValueError.
    """

    __module__ = "graft"
    __slots__ = ("__weakref__", "_graph", "_handle", "_outputs")

    _graph: Graph
    _handle: int
    _outputs: list[Tensor] | None

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("an op is made by its graph; use Graph.create_op")

    @classmethod
    def _adopt(cls, graph: Graph, handle: int) -> Operation:
        op = cls.__new__(cls)
        op._graph, op._handle, op._outputs = graph, handle, None
        return op

    def __copy__(self) -> Operation:
        return self

    def __deepcopy__(self, memo: object) -> Operation:
        return self

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def is_deleted(self) -> bool:
        return bool(call("is_deleted", self._handle))

    @property
    def name(self) -> str:
        return str(call("name", self._handle))

    @property
    def type(self) -> str:
        """TensorFlow's name for the op, such as "MatMul". A function's argument is an "_Arg"."""
        return str(call("type", self._handle))

    @property
    def device(self) -> str:
        return str(call("device", self._handle))

    @property
    def is_stateful(self) -> bool:
        """Whether running an op of this type twice differs from running it once."""
        return bool(call("is_stateful", self._handle))

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(self._graph._get_tensors(call("inputs", self._handle)))

    @property
    def outputs(self) -> list[Tensor]:
        count = call("output_count", self._handle)
        if self._outputs is None:
            self._outputs = [Tensor._adopt(self, index) for index in range(count)]
        return list(self._outputs)

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    @property
    def control_inputs(self) -> list[Operation]:
        """The ops that this one waits for."""
        return self._graph._get_ops(call("control_inputs", self._handle))

    @property
    def control_outputs(self) -> list[Operation]:
        """The ops that wait for this one."""
        return self._graph._get_ops(call("control_outputs", self._handle))

    @property
    def attr_names(self) -> list[str]:
        """The attributes that the node states, in sorted order."""
        return list(call("attr_names", self._handle))

    @property
    def node_def(self) -> Any:
        """A copy of the op as TensorFlow's NodeDef. This needs TensorFlow."""
        return make_node_def(self)

    def get_attr(self, name: str) -> Any:
        """An attribute, or else its default. Raises ValueError if there is neither.

        Text is bytes, as in TensorFlow. A tensor is a NumPy array, and a function is its name.
        """
        encoded = call("attr", self._handle, name)
        if encoded is None:
            raise ValueError(f"the op '{self.name}' has no attribute '{name}'")
        return decode_attribute(encoded)

    def set_attr(self, name: str, value: object) -> None:
        """Changes an attribute. Raises ValueError if the op's inputs or users then do not fit."""
        if (self.type, name) == ("Const", "value"):
            value = give_dtype(value, self.get_attr("dtype"))
        encoded = encode_attribute(self.type, name, value)
        call("set_attr", self._graph._model, self._handle, name, encoded)

    def clear_attr(self, name: str) -> None:
        """Removes an attribute, so that its default applies."""
        call("set_attr", self._graph._model, self._handle, name, None)

    def set_device(self, device: str) -> None:
        call("set_device", self._graph._model, self._handle, device)

    def set_input(self, index: int, tensor: Tensor) -> None:
        """Points one input at another tensor of the same dtype, whatever its shape."""
        count = len(self.inputs)
        if not -count <= index < count:
            raise IndexError(f"'{self.name}' has {count} input(s), so no input {index}")
        index = range(count)[index]
        [handle] = self._graph._get_tensor_handles([tensor])
        call("set_input", self._graph._model, self._handle, index, handle)

    def __repr__(self) -> str:
        if self.is_deleted:
            return "<graft.Operation that was deleted>"
        return f"<graft.Operation '{self.name}' type={self.type}>"
