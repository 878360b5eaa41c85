"""Tests of an op and of its neighbours, for filter_ops."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, overload

from graft._graph import Graph
from graft._native import call
from graft._operation import Operation
from graft.editor.select import can_be_regex, make_regex

__all__ = ["OpMatcher", "matcher", "op_type"]


@overload
def op_type(op_types: str | Iterable[str], op: None = None) -> Callable[[Operation], bool]: ...
@overload
def op_type(op_types: str | Iterable[str], op: Operation) -> bool: ...
def op_type(op_types: str | Iterable[str], op: Operation | None = None) -> Any:
    """Whether `op` has one of these types, or without `op` a function that says so."""
    names = {op_types} if isinstance(op_types, str) else set(op_types)
    return (lambda each: each.type in names) if op is None else op.type in names


def _make_test(positive_filter: Any) -> Callable[[Operation], object] | None:
    if positive_filter is True:
        return None
    if can_be_regex(positive_filter):
        pattern = make_regex(positive_filter)
        return lambda op: pattern.search(op.name)
    if isinstance(positive_filter, Operation):
        return lambda op: op is positive_filter
    if callable(positive_filter):
        return lambda op: positive_filter(op)
    raise ValueError(f"{positive_filter!r:.80} is not a pattern, an op, a function or True")


def _make_matchers(filters: Iterable[Any]) -> list[OpMatcher]:
    return [
        each if isinstance(each, OpMatcher) else OpMatcher(True if each is None else each)
        for each in filters
    ]


class OpMatcher:
    """A test of one op: a pattern for its name, the op itself, a function, or True for any.

    Each method adds a demand, once. Its arguments are matchers, such tests, or None for any op.
    """

    def __init__(self, positive_filter: Any) -> None:
        self._test = _make_test(positive_filter)
        self._demands: dict[str, list[Any]] = {}

    def _demand(self, aspect: str, matchers: list[Any]) -> OpMatcher:
        if aspect in self._demands:
            raise ValueError(f"{aspect} has been called on this matcher already")
        self._demands[aspect] = matchers
        return self

    def input_ops(self, *args: Any) -> OpMatcher:
        """Demands exactly these producers of the inputs, in order."""
        return self._demand("input_ops", _make_matchers(args))

    def control_input_ops(self, *args: Any) -> OpMatcher:
        """Demands exactly these control inputs, in order."""
        return self._demand("control_input_ops", _make_matchers(args))

    def output_ops(self, *args: Any) -> OpMatcher:
        """Demands, for each output, exactly this list of consumers. None is any consumers."""
        lists = [
            each if each is None or isinstance(each, (list, tuple)) else [each] for each in args
        ]
        return self._demand("output_ops", [each and _make_matchers(each) for each in lists])

    def _encode(self, graph: Graph) -> list[Any]:
        def encode(demand: Any) -> Any:
            if isinstance(demand, OpMatcher):
                return demand._encode(graph)
            return None if demand is None else [encode(each) for each in demand]

        def test(handle: int) -> bool:
            return self._test is None or bool(self._test(*graph._get_ops([handle])))

        aspects = ("input_ops", "control_input_ops", "output_ops")
        return [
            test,
            *(encode(self._demands.get(aspect)) for aspect in aspects),
        ]

    def __call__(self, op: Operation) -> bool:
        if not isinstance(op, Operation):
            raise TypeError(f"expected a graft.Operation, but got {op!r:.80}")
        return bool(call("match", self._encode(op.graph), op._handle))


# The older spelling.
matcher = OpMatcher
