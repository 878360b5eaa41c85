"""Loops, each a While node with a function for its condition and one for its body."""

import itertools
from collections.abc import Callable
from typing import Any

from graft._ops import elementwise, shaping
from graft._tensor import Tensor
from graft._trace import carried, nest
from graft._trace.bodies import Bodies
from graft._trace.checks import require_equal, require_shape
from graft._trace.context import op
from graft._trace.convert import (
    Operand,
    Size,
    asarray,
    can_hold,
    is_literal,
    static_shape,
    to_int32,
    to_predicate,
)
from graft._trace.nodes import dtype_of
from graft._trace.spec import TensorSpec, join_sizes, may_be_equal, to_sizes
from graft._trace.tensor_array import TensorArray


class _Variable:
    """One leaf of a loop's state."""

    def __init__(self, label: str, initial: Any, invariant: Any) -> None:
        self.label = label
        self.initial = carried.normalize(initial)
        self.spec = carried.spec_of(self.initial)
        self.is_declared = invariant is not None and isinstance(self.spec, TensorSpec)
        self._tried = {self.spec.dtype}
        if self.is_declared:
            shape = invariant.shape if isinstance(invariant, TensorSpec) else to_sizes(invariant)
            self.spec = TensorSpec(shape, self.spec.dtype)
            self._check_invariant(carried.spec_of(self.initial), "enters with")

    def _check_invariant(self, given: Any, verb: str) -> None:
        assert isinstance(self.spec, TensorSpec)
        if not may_be_equal(given.shape, self.spec.shape):
            raise ValueError(
                f"{self.label} {verb} the shape {given.shape}, which does not fit its shape "
                f"invariant {self.spec.shape}; {join_sizes(given.shape, self.spec.shape)} would"
            )

    def adopt_dtype(self, value: Any) -> bool:
        """A variable that starts as a Python number takes the dtype that a trip gives it."""
        spec = carried.spec_of(value)
        if (
            not (is_literal(self.initial) and can_hold(spec.dtype, self.initial))
            or not (isinstance(spec, TensorSpec) and isinstance(self.spec, TensorSpec))
            or (is_literal(value) and can_hold(self.spec.dtype, value))
            or spec.dtype in self._tried
        ):
            return False
        self._tried.add(spec.dtype)
        self.spec = TensorSpec(self.spec.shape, spec.dtype)
        return True

    def widen(self, value: Any) -> bool:
        """Makes the spec cover what a trip gives, and says whether that changed it."""
        spec = carried.spec_of(value)
        if is_literal(value) and can_hold(self.spec.dtype, value):
            spec = TensorSpec((), self.spec.dtype)
        joined = carried.join(self.spec, spec)
        if joined is None:
            raise TypeError(
                f"{self.label} enters the loop as {carried.describe(self.spec)}, but the body "
                f"gives {carried.describe(spec)}; convert one of the two"
            )
        if self.is_declared:
            self._check_invariant(spec, "leaves the body with")
            return False
        before, after = carried.port_of(self.spec)[1], carried.port_of(spec)[1]
        if before is not None and after is not None and len(before) != len(after):
            raise ValueError(
                f"{self.label} enters the loop with the shape {before}, but the body gives "
                f"{after}; a rank cannot change, so start with that rank"
            )
        previous, self.spec = self.spec, joined
        return previous != joined

    def unwrap(self, value: Any) -> Tensor:
        return require_shape(
            carried.unwrap(value, self.spec), carried.port_of(self.spec)[1], self.label
        )


class _Loop:
    """Traces the body until the variables' specs hold on every trip."""

    def __init__(
        self,
        name: str,
        variables: list[_Variable],
        cond: Callable[[list[Any]], Operand],
        body: Callable[[list[Any]], list[Any]],
    ) -> None:
        self._variables = variables
        #: The lists that a trip appends to, which are captured and then changed.
        self._collected: list[tuple[Tensor, TensorArray]] = []
        while True:
            self._bodies = Bodies(name, "cond", "body")
            with self._bodies.discarding_on_error():
                if self._try(cond, body):
                    return
            self._bodies.discard()

    def _try(
        self, cond: Callable[[list[Any]], Operand], body: Callable[[list[Any]], list[Any]]
    ) -> bool:
        variables = self._variables
        pairs = [self._bodies.add_argument(*carried.port_of(each.spec)) for each in variables]

        def get_arguments(function: int) -> list[Any]:
            return [
                carried.wrap(p[function], v.spec) for p, v in zip(pairs, variables, strict=True)
            ]

        with self._bodies.enter(1):
            values = list(map(carried.normalize, body(get_arguments(1))))
            for change in (_Variable.adopt_dtype, _Variable.widen):
                if any(list(map(change, variables, values))):
                    return False
            self._next = list(map(_Variable.unwrap, variables, values))
        with self._bodies.enter(0):
            self._bodies.set_results(0, [to_predicate(cond(get_arguments(0)))])
        return True

    def collect(self, index: Tensor, value: Tensor, count: Size) -> None:
        """Gathers a tensor of the body from each of `count` trips."""
        empty = TensorArray(dtype_of(value), count, element_shape=value.shape)
        with self._bodies.enter(1):
            self._collected.append((empty._tensor, empty.write(index, value)))

    def finish(self) -> tuple[list[Any], list[TensorArray]]:
        """Returns the variables' last values, and what was collected."""
        variables, bodies = self._variables, self._bodies
        with bodies.discarding_on_error():
            kept = {outer: pair[1] for outer, pair in bodies.captures.items()}
            kept.update((outer, array._tensor) for outer, array in self._collected)
            with bodies.enter(1):
                bodies.set_results(1, [*self._next, *kept.values()])
            shapes = [carried.port_of(each.spec)[1] for each in variables]
            shapes += [outer.shape for outer in kept]
            outputs = bodies.add_caller(
                "While",
                [[*(each.unwrap(each.initial) for each in variables), *kept]],
                cond=bodies.functions[0],
                body=bodies.functions[1],
                output_shapes=shapes,
            )
        after = dict(zip(kept, outputs[len(variables) :], strict=True))
        return (
            [carried.wrap(y, each.spec) for y, each in zip(outputs, variables, strict=False)],
            [array._evolve(after[outer], array._spec) for outer, array in self._collected],
        )


def _make_variables(state: Any, label: str, invariants: Any = None) -> list[_Variable]:
    leaves = list(nest.walk(state))
    shapes = (
        [None] * len(leaves)
        if invariants is None
        else nest.flatten_like(state, invariants, "shape_invariants", whole=True)
    )
    return [
        _Variable(label + nest.spell(path), leaf, shape)
        for (path, leaf), shape in zip(leaves, shapes, strict=True)
    ]


@op
def while_loop(
    cond: Callable[..., Operand],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    maximum_iterations: Size | None = None,
    name: str = "while",
) -> Any:
    """Replaces the variables by what `body` returns for as long as `cond` holds, and returns them.

    Args:
        cond: Takes the variables, and returns a scalar bool.
        body: Takes the variables, and returns them anew. It is traced again whenever it turns out
            to change a shape, so it should have no effect in Python.
        loop_vars: The first values: tensors, numbers and TensorArrays, nested in any way. A tuple
            or a list is spread over the two functions' arguments.
        shape_invariants: A nest like `loop_vars` with the shape that each tensor must have on every
            trip. Where it is None the shape is inferred, so a tensor may grow or shrink.
        maximum_iterations: The loop ends after this many trips, whatever `cond` says.
    """
    is_spread = isinstance(loop_vars, (tuple, list))
    variables = _make_variables(loop_vars, "loop_vars", shape_invariants)
    count = len(variables)

    def call(function: Callable[..., Any], leaves: list[Any]) -> Any:
        state = nest.pack(loop_vars, leaves)
        return function(*state) if is_spread else function(state)

    def test(leaves: list[Any]) -> Operand:
        holds = to_predicate(call(cond, leaves))
        return holds if maximum_iterations is None else holds & (leaves[-1] < maximum_iterations)

    def step(leaves: list[Any]) -> list[Any]:
        state = call(body, leaves)
        if is_spread and len(loop_vars) == 1 and not isinstance(state, (tuple, list)):
            state = [state]
        values = nest.flatten_like(loop_vars, state, "the body's result")
        return values + [trips + 1 for trips in leaves[count:]]

    if maximum_iterations is not None:
        variables.append(_Variable("the count of trips", asarray(0), None))
    return nest.pack(loop_vars, _Loop(name, variables, test, step).finish()[0])


def _iterate(
    name: str,
    step: Callable[[Any, Any], tuple[Any, Any]],
    state: Any,
    elems: Any,
    reverse: bool = False,
) -> Any:
    """Gives `step` the state and each row. It returns the next state, and a row of the result."""
    tensors = list(map(asarray, nest.flatten(elems)))
    if not tensors or not all(map(static_shape, tensors)):
        raise ValueError("elems must be tensors with at least one axis")
    counts = [shaping.size(each, 0) for each in tensors]
    count = next((each for each in counts if isinstance(each, int)), counts[0])
    arrays = []
    for tensor, rows in zip(tensors, counts, strict=True):
        if rows is not count:
            tensor = require_equal(tensor, count, rows, "elems differ in their first sizes:")
        arrays.append(TensorArray(dtype_of(tensor)).unstack(tensor))
    # Of the last time that the body was traced.
    index: Tensor
    outputs: Any

    def body(leaves: list[Any]) -> list[Any]:
        nonlocal index, outputs
        trips, *values = leaves
        index = count - 1 - trips if reverse else trips
        row = nest.pack(elems, [array.read(index) for array in arrays])
        following, outputs = step(nest.pack(state, values), row)
        outputs = nest.map_leaves(asarray, outputs)
        return [trips + 1, *nest.flatten_like(state, following, "the function's result")]

    variables = [_Variable("the index", asarray(0), None), *_make_variables(state, "initializer")]
    loop = _Loop(name, variables, lambda leaves: elementwise.less(leaves[0], count), body)
    for output in nest.flatten(outputs):
        loop.collect(index, output, count)
    (_, *last), collected = loop.finish()
    models = last or [None] * len(collected)
    return nest.pack(outputs, map(_stack, collected, models, itertools.repeat(count)))


def _stack(array: TensorArray, model: Tensor | None, count: Size) -> Tensor:
    """With no rows to tell, the sizes that are not known are those of `model`."""
    known = array.element_shape
    if model is None or known is None or None not in known:
        return array.stack()
    sizes = [
        elementwise.where(elementwise.equal(count, 0), measured, -1) if size is None else size
        for size, measured in zip(known, shaping.shape(model), strict=True)
    ]
    return array._stack(to_int32(sizes))


@op
def map_fn(fn: Callable[[Any], Any], elems: Any, name: str = "map") -> Any:
    """Applies `fn` to each row of `elems`, and stacks the results. Both may be nests."""
    return _iterate(name, lambda _, row: (None, fn(row)), None, elems)


@op
def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    reverse: bool = False,
    name: str = "scan",
) -> Any:
    """Updates an accumulator by `fn(accumulator, row)` for each row, and stacks all its values.

    Args:
        elems: A tensor, or a nest of tensors with as many rows each.
        initializer: The accumulator's first value, which may be a nest. Without one, the first row
            is the first value of the result.
        reverse: Whether to go from the last row to the first. Each value keeps its row's place.
    """

    def step(accumulator: Any, row: Any) -> tuple[Any, Any]:
        # A number must have the accumulator's dtype in the result too.
        values = nest.flatten_like(accumulator, fn(accumulator, row), "the function's result")
        following = nest.pack(accumulator, map(_like, values, nest.flatten(accumulator)))
        return following, following

    if initializer is not None:
        return _iterate(name, step, initializer, elems, reverse)
    elems = nest.map_leaves(asarray, elems)
    head, tail = (-1, slice(-1)) if reverse else (0, slice(1, None))
    first = nest.map_leaves(lambda x: x[head], elems)
    rest = _iterate(name, step, first, nest.map_leaves(lambda x: x[tail], elems), reverse)
    parts = zip((x[None] for x in nest.flatten(first)), nest.flatten(rest), strict=True)
    return nest.pack(elems, [shaping.concatenate(p[::-1] if reverse else p) for p in parts])


def _like(value: Any, model: Tensor) -> Any:
    fits = is_literal(value) and can_hold(dtype_of(model), value)
    return asarray(value, dtype_of(model)) if fits else value
