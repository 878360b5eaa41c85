"""Lists of ops and tensors, and placeholders."""

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

from graft import _scopes
from graft._graph import Graph, get_default_graph
from graft._native import call
from graft._operation import Operation
from graft._tensor import Tensor

__all__ = [
    "ControlOutputs",
    "get_consuming_ops",
    "get_generating_ops",
    "get_tensors",
    "make_list_of_op",
    "make_list_of_t",
    "make_placeholder_from_dtype_and_shape",
    "make_placeholder_from_tensor",
    "placeholder_name",
]

OpsLike: TypeAlias = Operation | Iterable[Operation] | Graph
TensorsLike: TypeAlias = Tensor | Iterable[Tensor] | Graph

_Element = TypeVar("_Element", Operation, Tensor)
_PREFIX = "geph"


def _find_graph(*lists: Iterable[Operation | Tensor]) -> Graph:
    """The graph of the first element. Any graph will do for none."""
    return (
        next((each.graph for elements in lists for each in elements), None) or get_default_graph()
    )


def _end_scope(scope: str) -> str:
    return scope if not scope or scope.endswith("/") else f"{scope}/"


def _make_list(
    given: Any, kind: type[_Element], ignored: type | None, check_graph: bool
) -> list[_Element]:
    # One of TensorFlow's tensors can be iterated too, but is a mistake of its own.
    is_single = (
        isinstance(given, str) or hasattr(given, "get_shape") or not isinstance(given, Iterable)
    )
    elements = [given] if is_single else list(given)
    if check_graph:
        accepted: Any = (kind, ignored or kind)
        for each in elements:
            if not isinstance(each, accepted):
                raise TypeError(f"expected a graft.{kind.__name__}, but got {each!r:.80}")
            if each.graph is not elements[0].graph:
                raise ValueError(f"'{elements[0].name}' and '{each.name}' are in different graphs")
    return [each for each in elements if isinstance(each, kind)]


def make_list_of_op(
    ops: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ts: bool = False
) -> list[Operation]:
    """Lists one op, several, or all of a graph's.

    With `check_graph`, they must be ops of one graph, or tensors of it if `ignore_ts`. Without it,
    whatever is not an op is dropped.
    """
    if not isinstance(ops, Graph):
        return _make_list(ops, Operation, Tensor if ignore_ts else None, check_graph)
    if not allow_graph:
        raise TypeError("expected ops, but got a whole graph")
    return ops.get_operations()


def make_list_of_t(
    ts: Any, check_graph: bool = True, allow_graph: bool = True, ignore_ops: bool = False
) -> list[Tensor]:
    """The same as make_list_of_op, for tensors."""
    if not isinstance(ts, Graph):
        return _make_list(ts, Tensor, Operation if ignore_ops else None, check_graph)
    if not allow_graph:
        raise TypeError("expected tensors, but got a whole graph")
    return get_tensors(ts)


def get_tensors(graph: Graph) -> list[Tensor]:
    """All the outputs of all the ops."""
    if not isinstance(graph, Graph):
        raise TypeError(f"expected a graft.Graph, but got {graph!r:.80}")
    return [tensor for op in graph.get_operations() for tensor in op.outputs]


def get_generating_ops(ts: Tensor | Iterable[Tensor]) -> list[Operation]:
    """The producer of each tensor."""
    return [tensor.op for tensor in make_list_of_t(ts, allow_graph=False)]


def get_consuming_ops(ts: Tensor | Iterable[Tensor]) -> list[Operation]:
    """The distinct consumers of the tensors."""
    tensors = make_list_of_t(ts, allow_graph=False)
    graph = _find_graph(tensors)
    return graph._get_ops(call("consuming_ops", graph._get_tensor_handles(tensors)))


class ControlOutputs:
    """The ops that wait for each op. It is never out of date.

    Passing one as `control_outputs` makes a function follow those edges.
    """

    def __init__(self, graph: Graph) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"expected a graft.Graph, but got {graph!r:.80}")
        self._graph = graph

    @property
    def graph(self) -> Graph:
        return self._graph

    def update(self) -> "ControlOutputs":
        return self

    def get(self, op: Operation) -> list[Operation]:
        return op.control_outputs

    def get_all(self) -> dict[Operation, list[Operation]]:
        return {op: users for op in self._graph.get_operations() if (users := op.control_outputs)}


def placeholder_name(
    t: Tensor | None = None, scope: str | None = None, prefix: str = _PREFIX
) -> str:
    """Such as "enc/geph__split_1" for "enc/split:1". The scope is by default the tensor's."""
    if t is None:
        return _end_scope(scope or "") + prefix
    [handle] = _find_graph(make_list_of_t([t]))._get_tensor_handles([t])
    return _end_scope(scope or "") + str(call("placeholder_name", handle, prefix, scope is None))


def _make_placeholder_like(tensor: Tensor, graph: Graph, name: str) -> Tensor:
    source = tensor.graph._model
    handle = call("placeholder_like", graph._model, graph._handle, name, source, tensor._handle)
    return graph._get_tensors([handle])[0]


def make_placeholder_from_tensor(
    t: Tensor, scope: str | None = None, prefix: str = _PREFIX
) -> Tensor:
    """A placeholder of the same dtype and shape, in the graph of `as_default` or else in `t`'s."""
    name = placeholder_name(t, scope, prefix)
    graph = _scopes.default_graph.get() or t.graph
    return _make_placeholder_like(t, graph, _scopes.join_name(graph.get_name_scope(), name))


def make_placeholder_from_dtype_and_shape(
    dtype: Any,
    shape: Iterable[int | None] | None = None,
    scope: str | None = None,
    prefix: str = _PREFIX,
) -> Tensor:
    """A placeholder in the default graph."""
    attrs = {"dtype": dtype, "shape": shape}
    name = placeholder_name(scope=scope, prefix=prefix)
    return get_default_graph().create_op("Placeholder", [], attrs, name).outputs[0]
