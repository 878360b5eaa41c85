"""Conditions that fail a call."""

import numpy as np

from graft._operation import Operation
from graft._tensor import Tensor
from graft._trace.context import control_dependencies, op
from graft._trace.convert import Operand, asarray, rank_of, to_int32
from graft._trace.nodes import add_node, constant, emit
from graft._trace.order import Access
from graft._trace.spec import Sizes, join_sizes, may_be_equal


def _add_assert(
    condition: Operand, message: str, values: tuple[Operand, ...], access: Access | None
) -> Operation:
    holds = asarray(condition, bool)
    if rank_of(holds) > 0:
        holds = emit("All", holds, to_int32(range(rank_of(holds))))
    return add_node(
        "Assert", [holds, [constant(np.array(message)), *map(asarray, values)]], access=access
    )


@op
def check(condition: Operand, message: str, *values: Operand) -> Operation:
    """Fails the call unless all of `condition` holds, with `message` and the first of `values`.

    In a traced function the check always runs. Elsewhere, make something depend on it.
    """
    return _add_assert(condition, message, values, Access(must_run=True))


def require_equal(x: Tensor, first: int | Tensor, second: int | Tensor, message: str) -> Tensor:
    """Returns `x`, which can be computed only if two sizes are equal."""
    if not isinstance(first, Tensor) and not isinstance(second, Tensor):
        if first != second:
            raise ValueError(f"{message} {first} {second}")
        return x
    holds = emit("Equal", asarray(first), asarray(second))
    with control_dependencies([_add_assert(holds, message, (first, second), None)]):
        return emit("Identity", x)


def require_shape(x: Tensor, shape: Sizes, what: str) -> Tensor:
    """Returns `x`, checked at run time if it may not have `shape`."""
    known = x.shape
    if not may_be_equal(known, shape):
        raise ValueError(f"{what} must have the shape {shape}, but has {known}")
    if join_sizes(known, shape) == shape:
        return x
    return emit("EnsureShape", x, shape=shape)
