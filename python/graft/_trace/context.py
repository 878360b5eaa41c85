"""The graph that ops add their nodes to, and the functions that it lies within."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from graft import _scopes
from graft._graph import Graph
from graft._native import call
from graft._operation import Operation
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.order import Order

if TYPE_CHECKING:
    from graft._trace.bodies import Bodies

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Binding:
    """The nodes that declare a variable in one graph."""

    handle: Tensor
    value: Tensor
    assign: Operation


class Context:
    """What has been built in one graph, or in one function of its library."""

    def __init__(self, graph: Graph, bodies: Bodies | None = None) -> None:
        self.graph = graph
        #: The loop or the branches that this is a part of.
        self.bodies = bodies
        self.order = Order()
        self.variables: dict[Any, Binding] = {}
        #: Whether variables get their values from placeholders, and not from initializers.
        self.feeds_variables = False
        self.is_tracing = False
        #: While an op is added outside a trace, what its nodes without inputs wait for.
        self.pivots: list[Operation] | None = None
        graph._context = self

    @property
    def parent(self) -> Context | None:
        return self.bodies.outer if self.bodies and self.is_tracing else None

    @property
    def root(self) -> Context:
        return self.parent.root if self.parent else self

    def require_visible(self, element: Tensor | Operation) -> None:
        context: Context | None = self
        while context and context.graph is not element.graph:
            context = context.parent
        if context is None:
            raise _make_leak_error(element)

    def capture(self, tensor: Tensor) -> Tensor:
        """Returns the tensor, or the argument that brings it in from an enclosing graph."""
        if tensor.graph is self.graph:
            return tensor
        self.require_visible(tensor)
        assert self.bodies
        return self.bodies.capture(self.bodies.outer.capture(tensor), self.graph)

    @contextlib.contextmanager
    def tracing(self) -> Iterator[None]:
        previous, self.is_tracing = self.is_tracing, True
        try:
            with self.graph.as_default():
                yield
        finally:
            self.is_tracing = previous

    @contextlib.contextmanager
    def editing(self, operand: Tensor | None) -> Iterator[None]:
        """Adds all of an op's nodes or none, in the TensorFlow 1 loop that its operand is in."""
        with self.graph.as_default():
            if self.pivots is not None:
                yield
                return
            self.pivots = []
            try:
                if operand is not None and call("is_in_frame", self.graph._model, operand._handle):
                    self.pivots.append(operand.op)
                with self.graph.transaction():
                    yield
            finally:
                self.pivots = None


def _make_leak_error(element: Tensor | Operation) -> ValueError:
    context = _find_context(element.graph)
    if context.bodies:
        return ValueError(
            f"this tensor was made inside the loop or branch at {context.bodies.origin}, and does "
            "not exist outside it; return it as a loop variable or as a result, or write it to a "
            "TensorArray"
        )
    return ValueError(
        f"'{element.name}' belongs to another graph or another trace; pass it in as an argument, "
        "or keep it in a graft.Variable"
    )


def _find_context(graph: Graph) -> Context:
    context: Context = graph._context or Context(graph)
    return context


def is_building() -> bool:
    return _scopes.default_graph.get() is not None


def is_tracing() -> bool:
    return is_building() and get_context().is_tracing


def get_context() -> Context:
    graph = _scopes.default_graph.get()
    if graph is None:
        raise TypeError(
            "there is no graph to add this op to; use it in a graft.function, on a tensor, or "
            "within `with graph.as_default():`"
        )
    return _find_context(graph)


def _choose_graph(arguments: Any) -> contextlib.AbstractContextManager[object]:
    """Outside a trace, nodes go where their inputs are."""
    for leaf in nest.flatten(arguments):
        tensor = getattr(leaf, "_tensor", leaf)
        if isinstance(tensor, Tensor):
            context = _find_context(tensor.graph)
            is_left_over = context.bodies or context.feeds_variables
            if is_left_over and tensor.graph is not _scopes.default_graph.get():
                raise _make_leak_error(tensor)
            return context.editing(tensor)
    return get_context().editing(None) if is_building() else contextlib.nullcontext()


def op(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Marks a function that adds nodes. Its errors name the line that called it."""

    @functools.wraps(function)
    def add_nodes(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        try:
            if is_tracing():
                return function(*args, **kwargs)
            with _choose_graph((args, kwargs)):
                return function(*args, **kwargs)
        except (IndexError, OverflowError, TypeError, ValueError) as error:
            if not hasattr(error, "__notes__") and _was_raised_here(error):
                origin = "{}:{}".format(*_scopes.find_caller())
                error.__notes__ = [] if origin in str(error) else [f"at {origin}"]
            raise

    return add_nodes


def _was_raised_here(error: BaseException) -> bool:
    """An error from the user's own code, such as a loop's body, shows its line already."""
    step = error.__traceback__
    while step and step.tb_frame.f_globals["__name__"].startswith(("graft.", "numpy.")):
        step = step.tb_next
    return step is None


@contextlib.contextmanager
def outermost() -> Iterator[None]:
    """Leaves all loops, branches and scopes."""
    root = get_context().root
    scopes = _scopes.change_scopes(root.graph, name="", device="", control_inputs=())
    pivots, root.pivots = root.pivots, []
    try:
        with root.graph.as_default(), scopes:
            yield
    finally:
        root.pivots = pivots


def name_scope(name: str) -> contextlib.AbstractContextManager[str]:
    """Puts `name/` in front of the names of the nodes that are added within."""
    return get_context().graph.name_scope(name)


def device(name: str | None) -> contextlib.AbstractContextManager[None]:
    """Puts the nodes that are added within on a device, which matters only to TensorFlow."""
    return get_context().graph.device(name)


def control_dependencies(
    control_inputs: Iterable[Operation | Tensor] | None,
) -> contextlib.AbstractContextManager[None]:
    """Makes the nodes that are added within wait for these. None drops those of outer scopes."""
    if control_inputs is None:
        return get_context().graph.control_dependencies(None)
    ops = [each.op if isinstance(each, Tensor) else each for each in control_inputs]
    if not all(isinstance(each, Operation) for each in ops):
        raise TypeError("a control dependency is a tensor or an operation")
    context = _find_context(ops[0].graph) if ops and not is_tracing() else get_context()
    for each in ops:
        context.require_visible(each)
        # A node cannot wait for one outside its function, but the whole loop or branch can.
        inner = context
        while inner.bodies and inner.graph is not each.graph:
            if inner.bodies.outer.graph is each.graph:
                inner.bodies.awaited.append(each)
            inner = inner.bodies.outer
    return context.graph.control_dependencies(each for each in ops if each.graph is context.graph)
