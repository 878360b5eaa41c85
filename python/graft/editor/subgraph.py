"""Sets of ops with ordered inputs and outputs."""

from __future__ import annotations

import copy
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from graft import _picture
from graft._graph import Graph, get_default_graph
from graft._native import call
from graft._operation import Operation
from graft._tensor import Tensor
from graft.editor import select
from graft.editor.util import OpsLike, TensorsLike, make_list_of_op, make_list_of_t

__all__ = ["SubGraphView", "make_view", "make_view_from_scope"]

Ports: TypeAlias = int | Tensor | Iterable[int | Tensor]


class _Tensors(Sequence[Tensor]):
    """A list that cannot be changed."""

    def __init__(self, tensors: list[Tensor]) -> None:
        self._tensors = tensors

    def __len__(self) -> int:
        return len(self._tensors)

    def __getitem__(self, index: Any) -> Any:
        return self._tensors[index]

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._tensors)

    def __contains__(self, tensor: object) -> bool:
        return any(each is tensor for each in self._tensors)

    def __add__(self, other: Iterable[Tensor]) -> list[Tensor]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Tensor]) -> list[Tensor]:
        return [*other, *self]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(map(id, self)) == list(map(id, other))

    def __repr__(self) -> str:
        return repr(self._tensors)


def _find_port(ports: list[Tensor], tensor: Tensor, side: str) -> int:
    for index, port in enumerate(ports):
        if port is tensor:
            return index
    raise ValueError(f"'{getattr(tensor, 'name', tensor)}' is not an {side} of the subgraph")


def _choose_ports(ports: list[Tensor], chosen: Any, side: str) -> list[int]:
    is_single = isinstance(chosen, Tensor) or not isinstance(chosen, Iterable)
    indices = [
        _find_port(ports, each, side) if isinstance(each, Tensor) else operator.index(each)
        for each in ([chosen] if is_single else chosen)
    ]
    for index in indices:
        if not 0 <= index < len(ports):
            raise ValueError(f"the subgraph has {len(ports)} {side}(s), so no {side} {index}")
    return indices


class SubGraphView:
    """Ops, and the tensors that enter and leave them, as the graph was when the view was made.

    The order of the ops decides that of the ports. A passthrough is a tensor that no member
    touches, which is both an input and an output. A port that remapping leaves out is hidden:
    edits leave it alone. No method changes the view or the graph.
    """

    def __init__(self, inside_ops: OpsLike = (), passthrough_ts: TensorsLike = ()) -> None:
        ops, tensors = make_list_of_op(inside_ops), make_list_of_t(passthrough_ts)
        self._graph = ops[0].graph if ops else tensors[0].graph if tensors else None
        graph = self._home
        self._assign(call("view", graph._get_op_handles(ops), graph._get_tensor_handles(tensors)))

    @property
    def _home(self) -> Graph:
        """Any graph will do for an empty view."""
        return self._graph or get_default_graph()

    def _assign(self, encoded: Any) -> SubGraphView:
        ops, *ports = encoded
        self._ops = self._home._get_ops(ops)
        self._inputs, self._outputs, self._passthroughs = map(self._home._get_tensors, ports)
        return self

    def _encode(self) -> list[Any]:
        ports = (self._inputs, self._outputs, self._passthroughs)
        return [self._home._get_op_handles(self._ops), *map(self._home._get_tensor_handles, ports)]

    @property
    def graph(self) -> Graph | None:
        return self._graph

    @property
    def ops(self) -> list[Operation]:
        return list(self._ops)

    @property
    def inputs(self) -> _Tensors:
        return _Tensors(self._inputs)

    @property
    def outputs(self) -> _Tensors:
        return _Tensors(self._outputs)

    @property
    def passthroughs(self) -> _Tensors:
        return _Tensors(self._passthroughs)

    @property
    def connected_inputs(self) -> list[Tensor]:
        """The inputs that are not passthroughs."""
        return [each for each in self._inputs if not self.is_passthrough(each)]

    @property
    def connected_outputs(self) -> list[Tensor]:
        return [each for each in self._outputs if not self.is_passthrough(each)]

    def is_passthrough(self, t: Tensor) -> bool:
        return t in self.passthroughs

    def op(self, op_id: int) -> Operation:
        return self._ops[op_id]

    def find_op_by_name(self, op_name: str) -> Operation:
        for op in self._ops:
            if op.name == op_name:
                return op
        raise ValueError(f"the subgraph has no op '{op_name}'")

    def input_index(self, t: Tensor) -> int:
        return _find_port(self._inputs, t, "input")

    def output_index(self, t: Tensor) -> int:
        return _find_port(self._outputs, t, "output")

    def consumers(self) -> list[Operation]:
        """The distinct consumers of the outputs that are not members."""
        return self._home._get_ops(call("view_consumers", self._encode()))

    def copy(self) -> SubGraphView:
        return copy.copy(self)

    def remap(
        self, new_input_indices: Ports | None = None, new_output_indices: Ports | None = None
    ) -> SubGraphView:
        """Chooses ports, as tensors or by position. Outputs may repeat. None keeps a side."""
        view = self.copy()
        if new_input_indices is not None:
            indices = _choose_ports(self._inputs, new_input_indices, "input")
            if len(set(indices)) < len(indices):
                raise ValueError(f"an input is repeated among {indices}")
            view._inputs = [self._inputs[index] for index in indices]
        if new_output_indices is not None:
            indices = _choose_ports(self._outputs, new_output_indices, "output")
            view._outputs = [self._outputs[index] for index in indices]
        return view

    def remap_inputs(self, new_input_indices: Ports) -> SubGraphView:
        return self.remap(new_input_indices)

    def remap_outputs(self, new_output_indices: Ports) -> SubGraphView:
        return self.remap(None, new_output_indices)

    def remap_default(
        self, remove_input_map: bool = True, remove_output_map: bool = True
    ) -> SubGraphView:
        """Finds the ports again, in the graph as it is now."""
        view, fresh = self.copy(), SubGraphView(self._ops, self._passthroughs)
        if remove_input_map:
            view._inputs = fresh._inputs
        if remove_output_map:
            view._outputs = fresh._outputs
        return view

    def remap_outputs_make_unique(self) -> SubGraphView:
        return self.remap_outputs(dict.fromkeys(self._outputs))

    def remap_outputs_to_consumers(self) -> SubGraphView:
        """Lists each output once for each of its consumers."""
        return self.copy()._assign(call("repeat_outputs", self._encode()))

    def remove_unused_ops(self, control_inputs: bool = True) -> SubGraphView:
        """Keeps the members that follow an input or lead to an output."""
        return self.copy()._assign(call("remove_unused_ops", self._encode(), bool(control_inputs)))

    def to_dot(self, max_ops: int = _picture.MAX_OPS) -> str:
        """As Graph.to_dot, with the view's ops highlighted."""
        return (self._graph or Graph()).to_dot(self._ops, max_ops)

    def to_svg(self, max_ops: int = _picture.MAX_OPS) -> str:
        return _picture.render_svg(self.to_dot(max_ops))

    def _repr_svg_(self) -> str | None:
        return _picture.show_in_notebook(self.to_svg)

    def __bool__(self) -> bool:
        return self._graph is not None

    def __enter__(self) -> SubGraphView:
        return self

    def __exit__(self, *details: object) -> None:
        pass

    def __repr__(self) -> str:
        counts = len(self._ops), len(self._inputs), len(self._outputs)
        return "<SubGraphView of {} op(s), {} input(s) and {} output(s)>".format(*counts)

    def __str__(self) -> str:
        if not self:
            return "SubGraphView: empty"
        lines = ["SubGraphView:", f"** ops[{len(self._ops)}]:"]
        lines += [f"  {op.name}" for op in self._ops]
        for side, ports in (("inputs", self._inputs), ("outputs", self._outputs)):
            lines.append(f"** {side}[{len(ports)}]:")
            lines += [f"  {each.name}{' *' * self.is_passthrough(each)}" for each in ports]
        return "\n".join(lines)


def make_view(*args: Any, **kwargs: Any) -> SubGraphView:
    """A view of what select_ops_and_ts finds: the ops are members, and the tensors passthroughs.

    One view is returned as it is, which is how edits update their caller's.
    """
    is_view = len(args) == 1 and isinstance(args[0], SubGraphView)
    view: SubGraphView = (
        args[0] if is_view else SubGraphView(*select.select_ops_and_ts(*args, **kwargs))
    )
    graph = kwargs.get("graph")
    if graph is not None and not isinstance(graph, Graph):
        raise TypeError(f"expected a graft.Graph, but got {graph!r:.80}")
    if view and graph not in (None, view.graph):
        raise ValueError("the subgraph is in another graph than the one that is given")
    return view


def make_view_from_scope(scope: str, graph: Graph) -> SubGraphView:
    """A view of the op named `scope`, and of those under it."""
    return SubGraphView(select.get_name_scope_ops(graph, scope))


def _make_views(first: Any, second: Any) -> tuple[Graph, SubGraphView, SubGraphView]:
    views = make_view(first), make_view(second)
    if all(views) and views[0].graph is not views[1].graph:
        raise ValueError("the two subgraphs are in different graphs")
    return (views[0] or views[1])._home, *views
