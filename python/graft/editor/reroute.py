"""Moving edges. The first argument is the new source, and the users of the second move to it.

A mismatch of counts, dtypes or shapes raises ValueError, as does a cycle or an edge that crosses a
loop. The graph is then as it was.
"""

from collections.abc import Iterable
from typing import Any

from graft._native import call
from graft._operation import Operation
from graft.editor.subgraph import SubGraphView, _make_views
from graft.editor.util import OpsLike, TensorsLike, _find_graph, make_list_of_op, make_list_of_t

__all__ = [
    "add_control_inputs",
    "remove_control_inputs",
    "reroute_a2b",
    "reroute_a2b_inputs",
    "reroute_a2b_outputs",
    "reroute_a2b_ts",
    "reroute_b2a",
    "reroute_b2a_inputs",
    "reroute_b2a_outputs",
    "reroute_b2a_ts",
    "reroute_inputs",
    "reroute_ios",
    "reroute_outputs",
    "reroute_ts",
    "swap",
    "swap_inputs",
    "swap_ios",
    "swap_outputs",
    "swap_ts",
]

Views = tuple[SubGraphView, SubGraphView]


def _move_uses(
    swaps: bool, ts0: TensorsLike, ts1: TensorsLike, only: OpsLike | None, barred: OpsLike | None
) -> int:
    first, second = make_list_of_t(ts0), make_list_of_t(ts1)
    graph = _find_graph(first, second)
    if not first and not second:
        return 0
    count: int = call(
        "move_uses",
        graph._model,
        swaps,
        graph._get_tensor_handles(first),
        graph._get_tensor_handles(second),
        None if only is None else graph._get_op_handles(make_list_of_op(only)),
        [] if barred is None else graph._get_op_handles(make_list_of_op(barred)),
    )
    return count


def reroute_ts(
    ts0: TensorsLike,
    ts1: TensorsLike,
    can_modify: OpsLike | None = None,
    cannot_modify: OpsLike | None = None,
) -> int:
    """Has the consumers of `ts1` use `ts0`, pair by pair. Returns how many inputs changed.

    To insert f(t) after t, call reroute_ts(f, t, cannot_modify=f.op).
    """
    return _move_uses(False, ts0, ts1, can_modify, cannot_modify)


def swap_ts(
    ts0: TensorsLike,
    ts1: TensorsLike,
    can_modify: OpsLike | None = None,
    cannot_modify: OpsLike | None = None,
) -> int:
    """The same as reroute_ts, both ways at once: a - b becomes b - a."""
    return _move_uses(True, ts0, ts1, can_modify, cannot_modify)


def _move(function: str, swaps: bool, sgv0: Any, sgv1: Any) -> Views:
    graph, first, second = _make_views(sgv0, sgv1)
    moved = call(function, graph._model, swaps, first._encode(), second._encode())
    return first._assign(moved[0]), second._assign(moved[1])


def reroute_inputs(sgv0: Any, sgv1: Any) -> Views:
    """Has `sgv1` read the inputs of `sgv0`, and list them."""
    return _move("move_inputs", False, sgv0, sgv1)


def swap_inputs(sgv0: Any, sgv1: Any) -> Views:
    """Has each subgraph read the other's inputs, and list them."""
    return _move("move_inputs", True, sgv0, sgv1)


def reroute_outputs(sgv0: Any, sgv1: Any) -> Views:
    """Has the consumers of `sgv1` use the outputs of `sgv0`. No member changes."""
    return _move("move_outputs", False, sgv0, sgv1)


def swap_outputs(sgv0: Any, sgv1: Any) -> Views:
    """Exchanges the subgraphs' consumers. No member changes."""
    return _move("move_outputs", True, sgv0, sgv1)


def reroute_ios(sgv0: Any, sgv1: Any) -> Views:
    """Reroutes the outputs, and then the inputs."""
    return _move("move_ports", False, sgv0, sgv1)


def swap_ios(sgv0: Any, sgv1: Any) -> Views:
    """Swaps the outputs, and then the inputs."""
    return _move("move_ports", True, sgv0, sgv1)


def _edit_control_inputs(function: str, op: Operation, cops: Any) -> None:
    if not isinstance(op, Operation):
        raise TypeError(f"expected a graft.Operation, but got {op!r:.80}")
    sources = op.graph._get_op_handles(make_list_of_op(cops, allow_graph=False))
    call(function, op.graph._model, op._handle, sources)


def add_control_inputs(op: Operation, cops: Operation | Iterable[Operation]) -> None:
    """Has `op` wait for `cops`. Raises ValueError if it waits for one already."""
    _edit_control_inputs("add_control_inputs", op, cops)


def remove_control_inputs(op: Operation, cops: Operation | Iterable[Operation]) -> None:
    """Has `op` no longer wait for `cops`. Raises ValueError if it does not wait for one."""
    _edit_control_inputs("remove_control_inputs", op, cops)


# Older spellings.
swap = swap_ios
reroute_a2b = reroute_ios
reroute_a2b_inputs = reroute_inputs
reroute_a2b_outputs = reroute_outputs
reroute_a2b_ts = reroute_ts


def reroute_b2a(sgv0: Any, sgv1: Any) -> Views:
    """As reroute_ios, with the second argument as the new source."""
    return reroute_ios(sgv1, sgv0)[::-1]


def reroute_b2a_inputs(sgv0: Any, sgv1: Any) -> Views:
    """As reroute_inputs, with the second argument as the new source."""
    return reroute_inputs(sgv1, sgv0)[::-1]


def reroute_b2a_outputs(sgv0: Any, sgv1: Any) -> Views:
    """As reroute_outputs, with the second argument as the new source."""
    return reroute_outputs(sgv1, sgv0)[::-1]


def reroute_b2a_ts(
    ts0: TensorsLike,
    ts1: TensorsLike,
    can_modify: OpsLike | None = None,
    cannot_modify: OpsLike | None = None,
) -> int:
    """As reroute_ts, with the second argument as the new source."""
    return reroute_ts(ts1, ts0, can_modify, cannot_modify)
