"""GraphDef objects, with or without TensorFlow."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from graft._error import Error
from graft._native import call

if TYPE_CHECKING:
    from graft._operation import Operation

_LONE_NODE = "node"


@dataclass(frozen=True)
class SerializedGraphDef:
    """Stands in for a GraphDef where TensorFlow is not installed."""

    contents: bytes

    def SerializeToString(self) -> bytes:
        return self.contents

    def __repr__(self) -> str:
        return f"<GraphDef of {len(self.contents)} bytes>"


def make_graph_def(contents: bytes) -> Any:
    try:
        schema = importlib.import_module("tensorflow.core.framework.graph_pb2")
    except ImportError:
        return SerializedGraphDef(contents)
    return schema.GraphDef.FromString(contents)


def _export_alone(op: Operation) -> tuple[Any, Any]:
    """A GraphDef that has the op and stand-ins for its inputs, and the op's NodeDef in it."""
    graph = op.graph._adopt(*call("create"))
    dtypes = [call("dtype", tensor._handle) for tensor in op.inputs]
    graph._copy_op(op, graph.create_op("Inputs", dtypes=dtypes).outputs, _LONE_NODE)
    graph_def = graph.as_graph_def()
    if isinstance(graph_def, SerializedGraphDef):
        raise Error("a NodeDef needs TensorFlow; without it, use get_attr and set_attr")
    return graph_def, next(node for node in graph_def.node if node.name == _LONE_NODE)


def make_node_def(op: Operation) -> Any:
    _, node = _export_alone(op)
    node.name = op.name
    node.input[:] = [tensor.name.removesuffix(":0") for tensor in op.inputs]
    node.input.extend(f"^{source.name}" for source in op.control_inputs)
    return node


def rewrite_node_def(
    op: Operation, name: str, rewrite: Callable[[Any], Any]
) -> tuple[Operation, str]:
    """Gives an op of another graph, with the rewritten type and attributes, and its new name."""
    graph_def, node = _export_alone(op)
    given = make_node_def(op)
    given.name = name
    rewritten, inputs = rewrite(given), list(node.input)
    node.CopyFrom(rewritten)
    node.name, node.input[:] = _LONE_NODE, inputs
    return op.graph.load(graph_def).get_operation_by_name(_LONE_NODE), rewritten.name
