"""Branches, each an If or a Case node with a function for each side."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from graft._trace import carried, nest
from graft._trace.bodies import Bodies
from graft._trace.context import op
from graft._trace.convert import (
    Operand,
    Size,
    can_hold,
    is_literal,
    promote,
    to_int32,
    to_predicate,
)
from graft._trace.nodes import drop_operations
from graft._trace.spec import TensorSpec


def _agree(values: Sequence[Any], label: str) -> carried.Spec:
    """Returns a spec for one result of all the branches. Numbers take the others' dtype."""
    specs = list(map(carried.spec_of, values))
    firm = [spec.dtype for spec, value in zip(specs, values, strict=True) if not is_literal(value)]
    dtype = firm[0] if firm else functools.reduce(promote, [spec.dtype for spec in specs])
    first, *others = [
        TensorSpec((), dtype) if is_literal(value) and can_hold(dtype, value) else spec
        for spec, value in zip(specs, values, strict=True)
    ]
    for other in others:
        joined = carried.join(first, other)
        if joined is None:
            raise TypeError(
                f"{label} is {carried.describe(first)} in one branch and "
                f"{carried.describe(other)} in another; convert one of the two"
            )
        shapes = [carried.port_of(spec)[1] for spec in (first, other)]
        if None not in shapes and carried.port_of(joined)[1] is None:
            raise ValueError(
                f"{label} has the shape {shapes[0]} in one branch and {shapes[1]} in another; "
                "give both the same rank"
            )
        first = joined
    return first


def _choose(
    op_type: str,
    selector: Any,
    bodies: Bodies,
    branches: Sequence[Callable[..., Any]],
    operands: tuple[Any, ...],
    /,
    **attrs: Any,
) -> Any:
    with bodies.discarding_on_error():
        results, sides = [], []
        for number, branch in enumerate(branches):
            with bodies.enter(number):
                results.append(drop_operations(branch(*operands)))
                leaves = nest.flatten_like(results[0], results[-1], "each branch's result")
                sides.append(list(map(carried.normalize, leaves)))
        specs = [
            _agree(values, "the result" + nest.spell(path))
            for (path, _), *values in zip(nest.walk(results[0]), *sides, strict=True)
        ]
        for number, side in enumerate(sides):
            with bodies.enter(number):
                bodies.set_results(number, list(map(carried.unwrap, side, specs)))
        ports = list(map(carried.port_of, specs))
        outputs = bodies.add_caller(
            op_type,
            [selector, list(bodies.captures)],
            Tout=[dtype for dtype, _ in ports],
            output_shapes=[shape for _, shape in ports],
            **attrs,
        )
    return nest.pack(results[0], map(carried.wrap, outputs, specs))


@op
def cond(
    pred: Operand,
    true_fn: Callable[..., Any],
    false_fn: Callable[..., Any] = lambda *operands: None,
    *operands: Any,
    name: str = "cond",
) -> Any:
    """Returns `true_fn(*operands)` if the scalar `pred` holds, and otherwise `false_fn(*operands)`.

    Both are traced, and only one runs. Their results must agree in nesting, dtypes and ranks.
    """
    if isinstance(pred, bool):
        return (true_fn if pred else false_fn)(*operands)
    selector = to_predicate(pred)
    bodies = Bodies(name, "true", "false")
    attrs = dict(zip(("then_branch", "else_branch"), bodies.functions, strict=True))
    return _choose("If", selector, bodies, (true_fn, false_fn), operands, **attrs)


@op
def switch_case(
    index: Size, branches: Sequence[Callable[..., Any]], *operands: Any, name: str = "case"
) -> Any:
    """Returns `branches[index](*operands)`, as graft.cond does. Out of range, the last one runs."""
    if not branches:
        raise ValueError("switch_case needs a branch")
    selector = to_int32(index)
    bodies = Bodies(name, *(f"branch{number}" for number in range(len(branches))))
    return _choose("Case", selector, bodies, branches, operands, branches=bodies.functions)
