"""The one way in which ops add nodes."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graft import _scopes
from graft._operation import Operation
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.context import get_context
from graft._trace.order import Access

Input = Tensor | Sequence[Tensor]


def add_node(
    op_type: str,
    inputs: Iterable[Input],
    attrs: Mapping[str, object] | None = None,
    *,
    name: str | None = None,
    access: Access | None = None,
) -> Operation:
    """Adds a node to the current graph, after those whose order with it matters."""
    context = get_context()
    graph = context.graph
    captured = [
        context.capture(each) if isinstance(each, Tensor) else list(map(context.capture, each))
        for each in inputs
    ]
    location = _scopes.find_caller()
    awaited = context.order.find_predecessors(access) if access else []
    if context.pivots and not captured:
        awaited += context.pivots
    with graph.control_dependencies(awaited) if awaited else contextlib.nullcontext():
        node = graph.create_op(op_type, captured, attrs, name, location=location)
    if access:
        context.order.record(node, access)
    graph._origins[node.name] = location
    return node


def emit_all(
    op_type: str, /, *inputs: Input, name: str | None = None, **attrs: Any
) -> list[Tensor]:
    return add_node(op_type, inputs, attrs, name=name).outputs


def emit(op_type: str, /, *inputs: Input, name: str | None = None, **attrs: Any) -> Tensor:
    return add_node(op_type, inputs, attrs, name=name).outputs[0]


def constant(value: NDArray[Any], name: str | None = None) -> Tensor:
    return emit("Const", name=name, value=value, dtype=value.dtype)


def drop_operations(result: Any) -> Any:
    """A function may return an assignment or a check, which runs anyway, to stand for None."""
    return nest.map_leaves(lambda leaf: None if isinstance(leaf, Operation) else leaf, result)


def dtype_of(x: Tensor) -> np.dtype[Any]:
    dtype = x.dtype
    if not isinstance(dtype, np.dtype):
        raise TypeError(f"'{x.name}' is of {dtype}, but this op takes numbers; use graft.raw_op")
    return dtype
