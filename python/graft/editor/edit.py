"""Cutting subgraphs off, and joining them. Each takes a view, or what make_view does."""

from typing import Any

from graft._native import call
from graft._tensor import Tensor
from graft.editor.select import check_cios
from graft.editor.subgraph import SubGraphView, _make_views, make_view
from graft.editor.util import ControlOutputs

__all__ = [
    "bypass",
    "connect",
    "detach",
    "detach_control_inputs",
    "detach_control_outputs",
    "detach_inputs",
    "detach_outputs",
]


def _detach_control(function: str, view: SubGraphView) -> None:
    call(function, view._home._model, view._home._get_op_handles(view._ops))


def _detach(function: str, view: SubGraphView) -> tuple[SubGraphView, list[Tensor]]:
    """Gives a new view, since the edit may yet be undone."""
    changed, placeholders = call(function, view._home._model, view._encode())
    return view.copy()._assign(changed), view._home._get_tensors(placeholders)


def detach_control_inputs(sgv: Any) -> None:
    """Removes the control edges that enter the subgraph."""
    _detach_control("detach_control_inputs", make_view(sgv))


def detach_control_outputs(sgv: Any, control_outputs: ControlOutputs) -> None:
    """Removes the control edges that leave the subgraph."""
    if not isinstance(control_outputs, ControlOutputs):
        raise TypeError(f"expected a ControlOutputs, but got {control_outputs!r:.80}")
    _detach_control("detach_control_outputs", make_view(sgv))


def detach_inputs(sgv: Any, control_inputs: bool = False) -> tuple[SubGraphView, list[Tensor]]:
    """Feeds the subgraph from placeholders of unknown shape. Returns its view, and those."""
    view = make_view(sgv)
    with view._home.transaction():
        changed, placeholders = _detach("detach_inputs", view)
        if control_inputs:
            detach_control_inputs(view)
    return view._assign(changed._encode()), placeholders


def detach_outputs(
    sgv: Any, control_outputs: ControlOutputs | None = None
) -> tuple[SubGraphView, list[Tensor]]:
    """Feeds the subgraph's consumers from placeholders.

    Returns a new view with only the outputs that had consumers, and the placeholder for each.
    """
    view = make_view(sgv)
    with view._home.transaction():
        if control_outputs is not None:
            detach_control_outputs(view, control_outputs)
        return _detach("detach_outputs", view)


def detach(
    sgv: Any,
    control_inputs: bool = False,
    control_outputs: ControlOutputs | None = None,
    control_ios: ControlOutputs | None = None,
) -> tuple[Any, list[Tensor], list[Tensor]]:
    """Detaches both sides. Returns `sgv`, and the placeholders for its inputs and its outputs."""
    control_inputs, control_outputs = check_cios(control_inputs, control_outputs, control_ios)
    view = make_view(sgv)
    with view._home.transaction():
        changed, inputs = detach_inputs(view.copy(), control_inputs)
        _, outputs = detach_outputs(changed, control_outputs)
    view._assign(changed._encode())
    return sgv, inputs, outputs


def connect(
    sgv0: Any, sgv1: Any, disconnect_first: bool = False
) -> tuple[SubGraphView, SubGraphView]:
    """Feeds each input of `sgv1` from the output of `sgv0` at its position.

    With `disconnect_first`, the other consumers of `sgv0` are fed from placeholders.
    """
    graph, source, target = _make_views(sgv0, sgv1)
    fed = call("connect", graph._model, source._encode(), target._encode(), bool(disconnect_first))
    return source, target._assign(fed)


def bypass(sgv: Any) -> tuple[SubGraphView, list[Tensor]]:
    """Gives the consumers of each output the input at its position, and detaches the inputs.

    Returns the view and the placeholders. In a loop or a function there are none: the ops keep
    their inputs, and are left unused.
    """
    view = make_view(sgv)
    changed, placeholders = _detach("bypass", view)
    return view._assign(changed._encode()), placeholders
