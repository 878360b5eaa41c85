"""The library functions of one loop or one conditional."""

import contextlib
import functools
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

from graft import _scopes
from graft._graph import Graph
from graft._operation import Operation
from graft._tensor import Tensor
from graft._trace.context import Context, get_context
from graft._trace.nodes import Input, add_node
from graft._trace.spec import Sizes


class Bodies:
    """Functions with the same arguments, the last of which are the tensors that any captures."""

    def __init__(self, name: str, *roles: str) -> None:
        self.outer = get_context()
        self.origin = "{}:{}".format(*_scopes.find_caller())
        self._name, self._roles = name, roles
        stem = re.sub(r"\W", "_", _scopes.join_name("", name))
        self.functions = [self.outer.graph.create_function(f"{stem}_{role}") for role in roles]
        self._contexts = [Context(function, self) for function in self.functions]
        #: For each tensor of the outer graph, the argument of each function that stands for it.
        self.captures: dict[Tensor, list[Tensor]] = {}
        #: The nodes of the outer graph that some node inside waits for.
        self.awaited: list[Operation] = []
        self._nested: list[Bodies] = []

    def add_argument(self, dtype: Any, shape: Sizes, name: str = "variable") -> list[Tensor]:
        return [function.add_argument(dtype, shape, name) for function in self.functions]

    def capture(self, tensor: Tensor, function: Graph) -> Tensor:
        if tensor not in self.captures:
            self.captures[tensor] = self.add_argument(tensor.dtype, tensor.shape, tensor.op.name)
        return self.captures[tensor][self.functions.index(function)]

    @contextlib.contextmanager
    def enter(self, number: int) -> Iterator[None]:
        """Inlining names a node after its caller alone, so each function has a scope of its own."""
        context = self._contexts[number]
        with context.tracing(), context.graph.name_scope(f"{self._roles[number]}/"):
            yield

    def set_results(self, number: int, results: Sequence[Tensor]) -> None:
        context = self._contexts[number]
        context.graph.set_results(list(map(context.capture, results)), context.order.effects)

    def add_caller(self, op_type: str, inputs: Sequence[Input], /, **attrs: Any) -> list[Tensor]:
        """Adds the node that runs the functions, and so does whatever they do."""
        access = functools.reduce(operator.or_, (each.order.access for each in self._contexts))
        graph = self.outer.graph
        with graph.control_dependencies(self.awaited):
            node = add_node(op_type, inputs, attrs, name=self._name, access=access)
        for function in self.functions:
            graph._origins |= {f"{node.name}/{name}": at for name, at in function._origins.items()}
        if self.outer.bodies:
            self.outer.bodies._nested.append(self)
        return node.outputs

    def discard(self) -> None:
        for function in self.functions:
            self.outer.graph.delete_function(function)
        for each in self._nested:
            each.discard()

    @contextlib.contextmanager
    def discarding_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.discard()
            raise
