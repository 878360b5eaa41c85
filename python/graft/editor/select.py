"""Finding ops and tensors. A pattern is a regular expression that is searched for in names."""

import re
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias, TypeVar

from graft._graph import Graph
from graft._native import call
from graft._operation import Operation
from graft._tensor import Tensor
from graft.editor.util import (
    ControlOutputs,
    OpsLike,
    _find_graph,
    make_list_of_op,
    make_list_of_t,
)

__all__ = [
    "can_be_regex",
    "check_cios",
    "compute_boundary_ts",
    "filter_ops",
    "filter_ops_from_regex",
    "filter_ts",
    "filter_ts_from_regex",
    "get_backward_walk_ops",
    "get_forward_walk_ops",
    "get_name_scope_ops",
    "get_ops_ios",
    "get_walks_intersection_ops",
    "get_walks_union_ops",
    "get_within_boundary_ops",
    "make_regex",
    "select_ops",
    "select_ops_and_ts",
    "select_ts",
]

Pattern: TypeAlias = str | re.Pattern[str]
Seeds: TypeAlias = Operation | Tensor | Iterable[Operation] | Iterable[Tensor]
OpFilter: TypeAlias = Callable[[Operation], object]

_Element = TypeVar("_Element", Operation, Tensor)


def can_be_regex(obj: object) -> bool:
    """Whether `obj` is a string or a compiled pattern."""
    return isinstance(obj, (str, re.Pattern))


def make_regex(obj: Pattern) -> re.Pattern[str]:
    """Compiles a pattern. Raises ValueError for anything else."""
    if not can_be_regex(obj):
        raise ValueError(f"{obj!r:.80} is not a pattern")
    return re.compile(obj)


def _list_ops(ops: OpsLike) -> tuple[Graph, list[int]]:
    listed = make_list_of_op(ops)
    graph = _find_graph(listed)
    return graph, graph._get_op_handles(listed)


def filter_ops(ops: OpsLike, positive_filter: OpFilter | Literal[True]) -> list[Operation]:
    """The ops that pass the filter, in order."""
    return [op for op in make_list_of_op(ops) if positive_filter is True or positive_filter(op)]


def filter_ops_from_regex(ops: OpsLike, regex: Pattern) -> list[Operation]:
    """The ops whose names contain a match, in order."""
    pattern = make_regex(regex)
    return filter_ops(ops, lambda op: pattern.search(op.name))


def filter_ts(
    ops: OpsLike, positive_filter: Callable[[Tensor], object] | Literal[True]
) -> list[Tensor]:
    """Those of the ops' inputs, and then of their outputs, that pass the filter."""
    graph, handles = _list_ops(ops)
    tensors = graph._get_tensors(call("tensors", handles))
    return [each for each in tensors if positive_filter is True or positive_filter(each)]


def filter_ts_from_regex(ops: OpsLike, regex: Pattern) -> list[Tensor]:
    """As filter_ts, for names such as "dense/Relu:0" that contain a match."""
    pattern = make_regex(regex)
    return filter_ts(ops, lambda tensor: pattern.search(tensor.name))


def get_name_scope_ops(ops: OpsLike, scope: str) -> list[Operation]:
    """The op named `scope`, and those under it. The scope is plain text, not a pattern."""
    graph, handles = _list_ops(ops)
    return graph._get_ops(call("scope_ops", handles, scope))


def check_cios(
    control_inputs: bool = False,
    control_outputs: ControlOutputs | None = None,
    control_ios: ControlOutputs | None = None,
) -> tuple[bool, ControlOutputs | None]:
    """Gives the first two arguments, for both of which `control_ios` may stand."""
    for index in (control_ios, control_outputs):
        if index is not None and not isinstance(index, ControlOutputs):
            raise TypeError(f"expected a ControlOutputs, but got {index!r:.80}")
    if control_ios is None:
        return bool(control_inputs), control_outputs
    if control_outputs is not None:
        raise ValueError("give control_ios or control_outputs, not both")
    return True, control_ios


def _check_flags(*control_arguments: Any) -> tuple[bool, bool]:
    inputs, outputs = check_cios(*control_arguments)
    return inputs, outputs is not None


def get_ops_ios(
    ops: OpsLike,
    control_inputs: bool = False,
    control_outputs: ControlOutputs | None = None,
    control_ios: ControlOutputs | None = None,
) -> list[Operation]:
    """The distinct neighbours of the ops."""
    flags = _check_flags(control_inputs, control_outputs, control_ios)
    graph, handles = _list_ops(ops)
    return graph._get_ops(call("neighbours", handles, *flags))


def compute_boundary_ts(ops: OpsLike) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
    """The tensors that enter the ops, that leave them or are unused, and that are between them."""
    graph, handles = _list_ops(ops)
    inputs, outputs, inside = map(graph._get_tensors, call("boundary", handles))
    return inputs, outputs, inside


def get_within_boundary_ops(
    ops: OpsLike,
    seed_ops: Operation | Iterable[Operation],
    boundary_ops: OpsLike = (),
    inclusive: bool = True,
    control_inputs: bool = False,
    control_outputs: ControlOutputs | None = None,
    control_ios: ControlOutputs | None = None,
) -> list[Operation]:
    """Those of `ops` that the seeds reach in either direction, without passing the boundary."""
    flags = _check_flags(control_inputs, control_outputs, control_ios)
    graph, handles = _list_ops(ops)
    seeds, boundary = make_list_of_op(seed_ops, allow_graph=False), make_list_of_op(boundary_ops)
    stops = set(boundary)
    for seed in seeds:
        if seed in stops:
            raise ValueError(f"'{seed.name}' is both a seed and a boundary op")
    if not handles:
        return []
    limits = map(graph._get_op_handles, (seeds, boundary))
    reached = graph._get_ops(call("flood_fill", handles, *limits, *flags))
    return [op for op in reached if inclusive or op not in stops]


def _walk(
    is_forward: bool,
    seeds: Any,
    inclusive: bool,
    within_ops: OpsLike | None,
    within_ops_fn: OpFilter | None,
    stop_at_ts: Tensor | Iterable[Tensor],
    follows_control: bool,
) -> list[Operation]:
    if isinstance(seeds, Iterable) and not isinstance(seeds, Tensor):
        seeds = list(seeds)
    first = seeds[0] if isinstance(seeds, list) and seeds else seeds
    tensors = make_list_of_t(seeds) if isinstance(first, Tensor) else []
    ops = [] if tensors else make_list_of_op(seeds, allow_graph=False)
    if not ops and not tensors:
        return []
    graph = _find_graph(ops, tensors)
    handles = call(
        "walk",
        is_forward,
        graph._get_op_handles(ops),
        graph._get_tensor_handles(tensors),
        bool(inclusive),
        follows_control,
        None if within_ops is None else graph._get_op_handles(make_list_of_op(within_ops)),
        within_ops_fn and (lambda op: bool(within_ops_fn(*graph._get_ops([op])))),
        graph._get_tensor_handles(make_list_of_t(stop_at_ts)),
    )
    return graph._get_ops(handles)


def get_forward_walk_ops(
    seed_ops: Seeds,
    inclusive: bool = True,
    within_ops: OpsLike | None = None,
    within_ops_fn: OpFilter | None = None,
    stop_at_ts: Tensor | Iterable[Tensor] = (),
    control_outputs: ControlOutputs | None = None,
) -> list[Operation]:
    """The ops after the seeds, by their distance and then in the graph's order.

    Args:
        seed_ops: Ops, or tensors, which stand for their consumers.
        inclusive: Whether the seeds are in the result.
        within_ops: The only ops to visit.
        within_ops_fn: Says whether to step to an op.
        stop_at_ts: Tensors not to cross.
        control_outputs: If it is given, control edges are followed.
    """
    _, follows = _check_flags(False, control_outputs)
    return _walk(True, seed_ops, inclusive, within_ops, within_ops_fn, stop_at_ts, follows)


def get_backward_walk_ops(
    seed_ops: Seeds,
    inclusive: bool = True,
    within_ops: OpsLike | None = None,
    within_ops_fn: OpFilter | None = None,
    stop_at_ts: Tensor | Iterable[Tensor] = (),
    control_inputs: bool = False,
) -> list[Operation]:
    """The ops before the seeds, as for get_forward_walk_ops. Tensors stand for their producers."""
    follows = bool(control_inputs)
    return _walk(False, seed_ops, inclusive, within_ops, within_ops_fn, stop_at_ts, follows)


def _walk_both_ways(
    seeds: tuple[Seeds, Seeds],
    inclusive: tuple[bool, bool],
    within_ops: OpsLike | None,
    within_ops_fn: OpFilter | None,
    *control_arguments: Any,
) -> tuple[list[Operation], list[Operation]]:
    inputs, outputs = _check_flags(*control_arguments)
    within = None if within_ops is None else make_list_of_op(within_ops)
    return (
        _walk(True, seeds[0], inclusive[0], within, within_ops_fn, (), outputs),
        _walk(False, seeds[1], inclusive[1], within, within_ops_fn, (), inputs),
    )


def get_walks_intersection_ops(
    forward_seed_ops: Seeds,
    backward_seed_ops: Seeds,
    forward_inclusive: bool = True,
    backward_inclusive: bool = True,
    within_ops: OpsLike | None = None,
    within_ops_fn: OpFilter | None = None,
    control_inputs: bool = False,
    control_outputs: ControlOutputs | None = None,
    control_ios: ControlOutputs | None = None,
) -> list[Operation]:
    """The ops on paths from the first seeds to the second."""
    forward, backward = _walk_both_ways(
        (forward_seed_ops, backward_seed_ops),
        (forward_inclusive, backward_inclusive),
        *(within_ops, within_ops_fn, control_inputs, control_outputs, control_ios),
    )
    return list(filter(set(backward).__contains__, forward))


def get_walks_union_ops(
    forward_seed_ops: Seeds,
    backward_seed_ops: Seeds,
    forward_inclusive: bool = True,
    backward_inclusive: bool = True,
    within_ops: OpsLike | None = None,
    within_ops_fn: OpFilter | None = None,
    control_inputs: bool = False,
    control_outputs: ControlOutputs | None = None,
    control_ios: ControlOutputs | None = None,
) -> list[Operation]:
    """The ops after the first seeds, and then the others before the second."""
    forward, backward = _walk_both_ways(
        (forward_seed_ops, backward_seed_ops),
        (forward_inclusive, backward_inclusive),
        *(within_ops, within_ops_fn, control_inputs, control_outputs, control_ios),
    )
    return list(dict.fromkeys(forward + backward))


def _select(
    arguments: Iterable[Any],
    options: dict[str, Any],
    kind: str,
    search: Callable[[Graph, Pattern], list[_Element]],
    make_list: Callable[[Any], list[_Element]],
) -> list[_Element]:
    """`kind` is "ops" or "ts"."""
    known = {"graph", "positive_filter", "restrict_ops_regex", "restrict_ts_regex"}
    for name in options.keys() - known:
        raise ValueError(f"there is no option '{name}'; there are {', '.join(sorted(known))}")
    graph, keeps_all = options.get("graph"), options.get("positive_filter") in (None, True)
    if graph is not None and not isinstance(graph, Graph):
        raise TypeError(f"expected a graft.Graph, but got {graph!r:.80}")

    selected: list[_Element] = []
    for argument in arguments:
        if not can_be_regex(argument):
            found = make_list(argument)
        elif graph is None:
            raise ValueError(f"the pattern {argument!r} needs graph=...")
        else:
            text = make_regex(argument).pattern
            is_marked = text.startswith(("(?#ops)", "(?#ts)"))
            is_wanted = not is_marked and not options.get(f"restrict_{kind}_regex")
            found = search(graph, argument) if is_wanted or text.startswith(f"(?#{kind})") else []
        earlier = set(selected)
        selected += [
            each
            for each in found
            if each not in earlier and (keeps_all or options["positive_filter"](each))
        ]
    return selected


def select_ops(*args: Any, **kwargs: Any) -> list[Operation]:
    """The ops that patterns match, or that are given, in the order of the arguments.

    Keywords:
        graph: Where patterns are searched. One that starts with (?#ts) is skipped.
        positive_filter: Says whether to keep an op.
        restrict_ops_regex: Whether only patterns that start with (?#ops) count.
    """
    return _select(
        args, kwargs, "ops", filter_ops_from_regex, lambda ops: make_list_of_op(ops, ignore_ts=True)
    )


def select_ts(*args: Any, **kwargs: Any) -> list[Tensor]:
    """The same as select_ops, for tensors, with the keyword `restrict_ts_regex`."""
    return _select(
        args, kwargs, "ts", filter_ts_from_regex, lambda ts: make_list_of_t(ts, ignore_ops=True)
    )


def select_ops_and_ts(*args: Any, **kwargs: Any) -> tuple[list[Operation], list[Tensor]]:
    """Both. A pattern selects tensors only if it starts with (?#ts)."""
    # Each is read twice.
    args = tuple(list(each) if hasattr(each, "__next__") else each for each in args)
    ops = select_ops(*args, **kwargs | {"restrict_ops_regex": False})
    return ops, select_ts(*args, **kwargs | {"restrict_ts_regex": True})


# Older spellings.
ops = select_ops
ts = select_ts
