"""One run of a Python function on placeholders, and the graph that it leaves."""

import contextlib
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from graft._compile import compile
from graft._graph import Graph
from graft._module import Module
from graft._operation import Operation
from graft._ops.creation import placeholder
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.context import Context, control_dependencies, get_context
from graft._trace.convert import asarray
from graft._trace.nodes import add_node, drop_operations, emit
from graft._trace.spec import TensorSpec
from graft._trace.tensor_array import TensorArray
from graft._trace.variables import Variable


def _to_name(path: Iterable[Any]) -> str:
    """Returns a name that TensorFlow accepts, for the leaf that the keys lead to."""
    return re.sub(r"[^A-Za-z0-9]+", "_", "_".join(map(str, path))).strip("_") or "tensor"


class Trace:
    """The graph of a function, for arguments of certain dtypes and shapes."""

    __module__ = "graft"

    #: Runs, compiles, saves and draws as any graph does.
    graph: Graph
    #: A placeholder for each array among the arguments, in their order.
    inputs: tuple[Tensor, ...]
    #: One for each array of the result. Each waits for all the function's assignments and checks.
    outputs: tuple[Tensor, ...]
    #: Those assignments and checks alone.
    effects: Operation
    #: Gives the variables the values that they had when this was traced. TensorFlow needs it run.
    initializer: Operation

    def __init__(
        self,
        function: Callable[[dict[str, Any]], Any],
        arguments: dict[str, Any],
        options: dict[str, Any],
        *,
        feeds_variables: bool = False,
    ) -> None:
        self.graph = Graph()
        self._options = options
        context = Context(self.graph)
        context.feeds_variables = feeds_variables
        with context.tracing():
            leaves = [
                placeholder(leaf.dtype, leaf.shape, _to_name(path))
                if isinstance(leaf, TensorSpec)
                else leaf
                for path, leaf in nest.walk(arguments)
            ]
            self.inputs = tuple(leaf for leaf in leaves if isinstance(leaf, Tensor))
            result = function(nest.pack(arguments, leaves))
            self._variables = context.variables
            self._add_outputs(drop_operations(result))
            if not feeds_variables:
                with control_dependencies([each.assign for each in context.variables.values()]):
                    self.initializer = add_node("NoOp", [], name="init")

    def _add_outputs(self, result: Any) -> None:
        context = get_context()
        values = {}
        for path, leaf in nest.walk(result):
            if isinstance(leaf, TensorArray):
                raise TypeError("a traced function cannot return a TensorArray; return its stack()")
            values[path] = asarray(leaf)
        self._result = nest.map_leaves(lambda _: ..., result)
        feeds = {each.assign for each in context.variables.values()}
        self._assigned: dict[Variable, Tensor] = {
            variable: variable.read_value()
            for variable in context.variables
            if context.feeds_variables and context.order.get_last_write(variable) not in feeds
        }
        with control_dependencies(context.order.effects):
            self.effects = add_node("NoOp", [], name="effects")
        with control_dependencies([self.effects] if context.order.effects else []):
            self.outputs = tuple(
                emit("Identity", value, name=_to_name(("output", *path)))
                for path, value in values.items()
            )

    def compile(self, **options: Any) -> Module:
        """Returns a module that takes `inputs` and gives `outputs`, with variables of its own.

        The options are graft.compile's, and replace those of the function.
        """
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*no checkpoint has the variable")
            return self._compile([], [], options)

    def _compile(self, feeds: list[Tensor], reads: list[Tensor], options: dict[str, Any]) -> Module:
        return compile(
            self.graph,
            inputs=[*self.inputs, *feeds],
            outputs=[*self.outputs, *reads, self.effects],
            **self._options | options,
        )


class Executable:
    """A trace that takes its variables' values from Python, and hands them back."""

    def __init__(self, trace: Trace) -> None:
        self._result = trace._result
        self._count = len(trace.outputs)
        self._assigned = list(trace._assigned)
        self.variables: list[Variable] = list(trace._variables)
        feeds = [each.value for each in trace._variables.values()]
        self.module = trace._compile(feeds, list(trace._assigned.values()), {})
        # One order for all callers, so that none waits for another in a ring.
        self._turns = [each._turn for each in sorted(self._assigned, key=id)]

    def __call__(self, arrays: list[Any]) -> Any:
        if not self.variables and self._result is ...:
            return self.module(*arrays)
        with contextlib.ExitStack() as stack:
            for turn in self._turns:
                stack.enter_context(turn)
            results = self.module(*arrays, *(each._value for each in self.variables))
            results = results if isinstance(results, tuple) else (results,)
            for variable, value in zip(self._assigned, results[self._count :], strict=True):
                variable._value = value
        return nest.pack(self._result, results)
