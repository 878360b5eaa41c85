"""Checks a function's derivatives against finite differences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graft._gradients import Memory, gradients, trace_like
from graft._ops import library as ops
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.convert import kind, to_array
from graft._trace.function import TracedFunction
from graft._trace.nodes import dtype_of

__all__ = ["compute_gradient"]

Matrix = NDArray[np.float64]

# Near the cube root of each type's epsilon, where rounding and curvature do equal harm.
_STEPS = {
    "bfloat16": 2**-3,
    "float16": 2**-4,
    "float32": 2**-8,
    "complex64": 2**-8,
    "float64": 2**-17,
    "complex128": 2**-17,
}


def _list_parts(y: Tensor) -> Tensor:
    """Returns a vector, with the two parts of each complex number side by side."""
    if kind(dtype_of(y)) == "c":
        y = ops.stack([ops.real(y), ops.imag(y)], -1)
    return ops.ravel(y)


def _to_reals(arrays: Sequence[NDArray[Any]]) -> Matrix:
    wide = [
        each.astype(np.complex128 if kind(each.dtype) == "c" else np.float64) for each in arrays
    ]
    return np.concatenate([each.ravel().view(np.float64) for each in wide])


def _make_probe(
    function: Callable[..., Any], memory: Memory, options: dict[str, Any]
) -> TracedFunction:
    """Returns a function of the inputs and a row, which gives the outputs and that row."""

    def make_body(forward: Callable[..., Any]) -> Callable[..., Any]:
        def probe(xs: Any, row: Any) -> Any:
            ys = [ops.asarray(y) for y in nest.flatten(forward(*xs))]
            vectors, seeds = list(map(_list_parts, ys)), []
            for vector in vectors:
                seeds.append(ops.astype(ops.arange(vector.size) == row, dtype_of(vector)))
                row = row - vector.size
            return ys, gradients(vectors, xs, seeds, memory=memory)

        return probe

    model = trace_like(function, lambda forward: lambda *xs: forward(*xs), options)
    signature = model._input_signature and [tuple(model._input_signature)]
    return TracedFunction(make_body(model.python_function), signature, (), model._options)


def compute_gradient(
    function: Callable[..., Any],
    xs: Sequence[ArrayLike],
    delta: float | None = None,
    *,
    memory: Memory = "linear",
    **options: Any,
) -> tuple[list[Matrix], list[Matrix]]:
    """Returns the analytic and the finite-difference Jacobians of `function(*xs)`.

    Each is a list with a matrix for each input, which has a row for each number in the outputs and
    a column for each in that input. A complex number counts as its two parts.

    Args:
        function: Returns a tensor of floats or complex numbers, or a nest of them.
        xs: Arrays of floats or complex numbers.
        delta: The step. By default it suits the least precise dtype among the input and the
            outputs, and grows with an element that is greater than 1.
        memory: As for graft.gradients.
        options: As for graft.function.
    """
    if not isinstance(xs, (list, tuple)):
        raise TypeError("xs must be a list with an array for each argument")
    if delta is not None and not delta > 0:
        raise ValueError(f"delta must be positive, but is {delta}")
    arrays = tuple(np.array(to_array(x), order="C") for x in xs)
    probe = _make_probe(function, memory, options)
    outputs = probe(arrays, 0)[0]
    count = len(_to_reals(outputs))
    rows = [probe(arrays, row)[1] for row in range(count)]

    analytic, numeric = [], []
    for number, x in enumerate(arrays):
        parts = x.reshape(-1).view(x.real.dtype)
        analytic.append(np.reshape([_to_reals([row[number]]) for row in rows], (count, parts.size)))
        numeric.append(np.zeros((count, parts.size)))
        unit = max(_STEPS[each.dtype.name] for each in [x, *outputs])
        for column, centre in enumerate(parts.tolist()):
            step = delta or unit * max(1, abs(centre))
            ends = []
            for side in (step, -step):
                parts[column] = centre + side
                ends.append((float(parts[column]), _to_reals(probe(arrays, 0)[0])))
            parts[column] = centre
            # The step that counts is the one that is left after rounding.
            numeric[-1][:, column] = (ends[0][1] - ends[1][1]) / (ends[0][0] - ends[1][0])
    return analytic, numeric
