"""Reverse-mode differentiation, as nodes that the compiler expands."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from graft._compile import convert
from graft._graph import Graph
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.context import Context, get_context, op
from graft._trace.convert import asarray, kind, to_fitting
from graft._trace.function import TracedFunction
from graft._trace.nodes import add_node, emit
from graft._trace.variables import Variable

Memory = Literal["linear", "sqrt"]

_GRADIENTS = "GraftGradients"


def _require_memory(memory: Memory) -> None:
    if memory not in ("linear", "sqrt"):
        raise ValueError(f"a gradient's memory is 'linear' or 'sqrt', not {memory!r:.60}")


def _get_dtype(x: Tensor | Variable, role: str) -> np.dtype[Any]:
    """Returns that of the numbers in `x`, which may be a variable's handle."""
    dtype = x.dtype
    if isinstance(x, Tensor) and x.op.type in ("VarHandleOp", "Variable", "VariableV2"):
        dtype = x.op.get_attr("dtype")
    if not isinstance(dtype, np.dtype) or kind(dtype) not in "fc":
        raise TypeError(
            f"a gradient needs floats or complex numbers, but the {role} '{x.name}' is {dtype}"
        )
    return dtype


def _require_scalar(y: Tensor) -> None:
    if y.shape or kind(_get_dtype(y, "output")) != "f":
        raise ValueError(
            f"a gradient needs an output that is a real scalar, but '{y.name}' is {y.dtype} of the "
            f"shape {y.shape}; reduce it first"
        )


def _require_paths_inside(context: Context, ys: list[Tensor], xs: list[Tensor]) -> None:
    """A gradient within a loop or a branch cannot go back through the ops outside it."""
    outer_tensors: dict[Tensor, Tensor] = {}
    level = context
    while level.bodies and level.parent:
        for tensor, arguments in level.bodies.captures.items():
            outer_tensors |= dict.fromkeys(arguments, tensor)
        level = level.parent
    wanted = {x for x in xs if x.graph is not context.graph}
    pending, seen = list(ys) if wanted else [], set(ys)
    while pending:
        tensor = pending.pop()
        is_argument = tensor in outer_tensors
        for source in [outer_tensors[tensor]] if is_argument else tensor.op.inputs:
            if source in wanted and not is_argument and tensor.graph is not context.graph:
                raise ValueError(
                    f"the output depends on '{source.name}' through '{tensor.name}', which is "
                    "outside this loop or branch; compute that inside, or take the gradient outside"
                )
            if source not in seen and (is_argument or source.op.type != "StopGradient"):
                seen.add(source)
                pending.append(source)


@op
def gradients(ys: Any, xs: Any, grad_ys: Any = None, *, memory: Memory = "linear") -> Any:
    """Returns the gradient of the sum of `ys` for each of `xs`, or zeros where there is no path.

    Args:
        ys: A real scalar, or a nest of them.
        xs: A nest of tensors, graft.Variables, or the outputs of a loaded graph's variable nodes.
            The result is a nest like it, or a list of one if `xs` is no nest.
        grad_ys: A nest like `ys`, with a weight for each element. `ys` may then have any shapes.
        memory: How the memory for a loop grows with its trips. With "sqrt", each trip runs twice.
    """
    _require_memory(memory)
    xs = xs if nest.is_nest(xs) else [xs]
    leaves, outputs = nest.flatten(xs), [asarray(y) for y in nest.flatten(ys)]
    if not leaves or not outputs or not all(isinstance(x, (Tensor, Variable)) for x in leaves):
        raise TypeError("a gradient needs an output, and tensors or variables to be taken by")
    dtypes = [_get_dtype(x, "input") for x in leaves]
    seeds = []
    if grad_ys is None:
        for y in outputs:
            _require_scalar(y)
    else:
        for y, seed in zip(
            outputs, nest.flatten_like(ys, grad_ys, "grad_ys", whole=True), strict=True
        ):
            seeds.append(to_fitting(seed, _get_dtype(y, "output"), "grad_ys"))
    inputs = [x._get_handle() if isinstance(x, Variable) else x for x in leaves]
    _require_paths_inside(get_context(), outputs, inputs)
    attrs = {
        "Tout": dtypes,
        "sqrt_memory": memory == "sqrt",
        "_output_shapes": [x.shape if isinstance(x, Variable) else None for x in leaves],
    }
    node = add_node(_GRADIENTS, [outputs, seeds, inputs], attrs, name="gradients")
    return nest.pack(xs, node.outputs)


def expand_gradients(graph: Graph) -> Graph | None:
    """Returns a graph that TensorFlow can run in the place of one that takes gradients."""
    parts = graph, *graph.functions.values()
    if not any(node.type == _GRADIENTS for part in parts for node in part.get_operations()):
        return None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*no checkpoint has the variable")
        return convert(graph)


def trace_like(
    model: Callable[..., Any],
    make_body: Callable[[Callable[..., Any]], Callable[..., Any]],
    options: dict[str, Any],
) -> TracedFunction:
    """Traces `make_body(model)`, which takes the same arguments, with the options of `model`."""
    settings: dict[str, Any] = {"input_signature": None, "static": ()}
    if isinstance(model, TracedFunction):
        settings = {"input_signature": model._input_signature, "static": model._static}
        settings |= model._options
        model = model.python_function
    settings |= options
    static = settings.pop("static")
    return TracedFunction(
        functools.wraps(model)(make_body(model)),
        settings.pop("input_signature"),
        [static] if isinstance(static, str) else static,
        settings,
    )


def _differentiate(
    function: Callable[..., Any],
    argnums: int | Sequence[int],
    has_aux: bool,
    memory: Memory,
    options: dict[str, Any],
    arrange: Callable[[Any, Any], Any],
) -> TracedFunction:
    _require_memory(memory)
    numbers = [argnums] if isinstance(argnums, int) else list(argnums)

    def keep_apart(x: Any) -> Any:
        """The function may reach the same tensor in other ways, which do not count."""
        return x if isinstance(x, Variable) else emit("Identity", asarray(x))

    def make_body(forward: Callable[..., Any]) -> Callable[..., Any]:
        def body(*args: Any, **kwargs: Any) -> Any:
            if not all(-len(args) <= number < len(args) for number in numbers):
                raise TypeError(f"argnums is {argnums}, but there are {len(args)} arguments")
            arguments = list(args)
            for number in numbers:
                for x in nest.flatten(args[number]):
                    _get_dtype(x if isinstance(x, Variable) else asarray(x), "input")
                arguments[number] = nest.map_leaves(keep_apart, args[number])
            result = forward(*arguments, **kwargs)
            if has_aux != nest.is_nest(result) or (has_aux and len(result) != 2):
                raise TypeError(
                    "the function must return a scalar, or with has_aux=True a pair of that and "
                    f"anything else, but it returned {result!r:.60}"
                )
            xs = tuple(arguments[number] for number in numbers)
            slopes = gradients(result[0] if has_aux else result, xs, memory=memory)
            return arrange(result, slopes[0] if isinstance(argnums, int) else slopes)

        return body

    return trace_like(function, make_body, options)


def value_and_grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    has_aux: bool = False,
    memory: Memory = "linear",
    **options: Any,
) -> TracedFunction:
    """Returns a traced function that gives the result of `function`, and then its gradient.

    Args:
        function: Returns a real scalar.
        argnums: The argument to differentiate by, which may be a nest. Several give a tuple.
        has_aux: Whether `function` returns a pair, of which only the first is differentiated.
        memory: As for graft.gradients.
        options: As for graft.function. By default those of `function`, if it is traced.
    """
    return _differentiate(function, argnums, has_aux, memory, options, lambda *both: both)


def grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    has_aux: bool = False,
    memory: Memory = "linear",
    **options: Any,
) -> TracedFunction:
    """As value_and_grad, but gives the gradient alone, or with `has_aux` that and the rest."""

    def arrange(result: Any, slopes: Any) -> Any:
        return (slopes, result[1]) if has_aux else slopes

    return _differentiate(function, argnums, has_aux, memory, options, arrange)
