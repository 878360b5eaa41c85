"""Python functions that trace and compile themselves when they are called."""

import functools
import inspect
import threading
import types
from collections.abc import Callable, Hashable, Sequence
from typing import Any, overload

import numpy as np

from graft._compile import compile
from graft._graph import Graph
from graft._module import Module
from graft._operators import Operators
from graft._port import view
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.checks import require_shape
from graft._trace.context import is_building, name_scope, op
from graft._trace.convert import asarray, is_literal, to_array, to_fitting
from graft._trace.spec import TensorSpec
from graft._trace.trace import Executable, Trace

_COMPILE_OPTIONS = inspect.signature(compile).parameters.keys() - {
    *("model", "inputs", "outputs", "signature", "tags", "checkpoint", "input_shapes")
}
_WIDE = {
    np.dtype(np.float32): np.dtype(np.float64),
    np.dtype(np.complex64): np.dtype(np.complex128),
}


class _Static:
    """An argument that is part of the program, so that each value of it is traced anew."""

    def __init__(self, value: Any) -> None:
        self.value = value
        # The types tell 1 from 1.0 and True. A variable's `==` may compare elements.
        leaves = [id(x) if isinstance(x, Operators) else (type(x), x) for x in nest.flatten(value)]
        self._key = nest.outline(value), *leaves

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Static) and self._key == other._key

    def __hash__(self) -> int:
        try:
            return hash(self._key)
        except TypeError:
            raise TypeError(
                f"an argument must be an array, a nest of them, or hashable, not {self.value!r:.60}"
            ) from None


def _holds_numbers(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 0 and is_literal(value)


def _is_branch(value: Any) -> bool:
    """A list of numbers is one array."""
    return nest.is_nest(value) and not _holds_numbers(value)


def _is_array(value: Any) -> bool:
    if isinstance(value, Operators):
        return isinstance(value, Tensor)
    has_elements = hasattr(value, "__array__") or hasattr(value, "__dlpack__")
    return is_literal(value) or (has_elements and not isinstance(value, type))


def _to_arrays(leaves: list[Any]) -> list[Any]:
    """Python's floats are as wide as the widest array beside them."""
    arrays = [
        x if isinstance(x, TensorSpec) or not _is_array(x) or _is_number(x) else view(x)
        for x in leaves
    ]
    is_wide = any(getattr(x, "dtype", "") in _WIDE.values() for x in arrays)
    for place, each in enumerate(arrays):
        if _is_number(each):
            dtype = to_array(each).dtype
            arrays[place] = to_array(each, _WIDE.get(dtype, dtype) if is_wide else dtype)
    return arrays


def _is_number(value: Any) -> bool:
    return is_literal(value) and not isinstance(value, np.generic)


def _to_spec(leaf: Any) -> TensorSpec | _Static:
    if isinstance(leaf, np.ndarray):
        return TensorSpec([None] * leaf.ndim, to_array(leaf).dtype.newbyteorder("="))
    return leaf if isinstance(leaf, (TensorSpec, _Static)) else _Static(leaf)


def _describe_plain(args: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """Returns all that matters of arrays and numbers, or None if there is anything else."""
    kinds = [(x.dtype, x.ndim) if type(x) is np.ndarray else type(x) for x in args]
    is_plain = all(type(each) is tuple or each in (bool, int, float) for each in kinds)
    return tuple(kinds) if is_plain else None


class TracedFunction:
    """What graft.function returns. Many threads may call it at once."""

    __module__ = "graft"

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None,
        static: Sequence[str],
        options: dict[str, Any],
    ) -> None:
        functools.update_wrapper(self, python_function)
        self.python_function = python_function
        self._name = getattr(python_function, "__name__", "function").strip("<>_") or "function"
        self._parameters = inspect.signature(python_function)
        self._input_signature, self._static, self._options = input_signature, static, options
        if unknown := options.keys() - _COMPILE_OPTIONS:
            raise TypeError(f"graft.function has no option {', '.join(map(repr, sorted(unknown)))}")
        if unknown := set(static) - self._parameters.parameters.keys():
            raise TypeError(
                f"{self._name} has no parameter {', '.join(map(repr, sorted(unknown)))}"
            )
        if not all(isinstance(each, TensorSpec) for each in nest.flatten(input_signature)):
            raise TypeError(
                "an input_signature is a graft.TensorSpec, or a nest, for each argument"
            )
        self._executables: dict[Hashable, Executable] = {}
        #: By the types of plain arguments, for which a look-up needs no more.
        self._shortcuts: dict[Hashable, tuple[dict[str, Any], Executable]] = {}
        self._latest: dict[str, Any] | None = None
        self._seed: int | None = None
        self._lock = threading.RLock()

    def __set_name__(self, owner: type, name: str) -> None:
        self._attribute = name

    def __get__(self, instance: object, owner: type | None = None) -> "TracedFunction":
        """Each object has its own traces of a method."""
        if instance is None:
            return self
        method = types.MethodType(self.python_function, instance)
        bound = TracedFunction(method, self._input_signature, self._static, self._options)
        return vars(instance).setdefault(self._attribute, bound)  # type: ignore[no-any-return]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Returns NumPy arrays, nested as the Python function's result is.

        Within a graph, or given tensors, it adds its nodes to that graph and returns tensors.
        """
        if is_building():
            return self._inline(args, kwargs)
        shortcut = None if kwargs or self._static else _describe_plain(args)
        if shortcut in self._shortcuts:
            self._latest, executable = self._shortcuts[shortcut]
            return executable(list(args))
        if any(isinstance(leaf, Tensor) for leaf in nest.flatten((args, kwargs))):
            return self._inline(args, kwargs)
        specs, arrays = self._analyze(args, kwargs)
        executable = self._get_executable(specs)
        self._latest = specs
        if shortcut is not None:
            self._shortcuts[shortcut] = specs, executable
        return executable(arrays)

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Returns the given arguments by name. Defaults stay Python's."""
        arguments = self._parameters.bind(*args, **kwargs).arguments
        return {name: _Static(x) if name in self._static else x for name, x in arguments.items()}

    def _get_declared(self) -> dict[str, Any]:
        return self._parameters.bind_partial(*self._input_signature or ()).arguments

    def _match_signature(self, arguments: dict[str, Any]) -> list[tuple[str, TensorSpec, Any]]:
        declared = self._get_declared()
        if missing := [name for name in declared if name not in arguments]:
            raise TypeError(f"'{missing[0]}' is in the input signature, so it must be given")
        return [
            (name + nest.spell(path), spec, value)
            for name, specs in declared.items()
            for (path, spec), value in zip(
                nest.walk(specs),
                nest.flatten_like(specs, arguments[name], name, whole=True),
                strict=True,
            )
        ]

    def _analyze(
        self, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Any]]:
        """Returns the arguments with a spec in place of each array, and those arrays."""
        arguments = self._bind(args, kwargs)
        declared = self._get_declared()
        values = [value for _, _, value in self._match_signature(arguments)]
        others = {name: x for name, x in arguments.items() if name not in declared}
        leaves = _to_arrays(nest.flatten(others, _is_branch))
        specs = declared | nest.pack(others, map(_to_spec, leaves), _is_branch)
        return specs, values + [leaf for leaf in leaves if isinstance(leaf, np.ndarray)]

    def _run(self, arguments: dict[str, Any]) -> Any:
        plain = nest.map_leaves(lambda x: x.value if isinstance(x, _Static) else x, arguments)
        bound = inspect.BoundArguments(self._parameters, plain)
        return self.python_function(*bound.args, **bound.kwargs)

    @op
    def _inline(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        arguments = self._bind(args, kwargs)
        with name_scope(self._name):
            checked = [
                require_shape(to_fitting(value, spec.dtype, name), spec.shape, name)
                for name, spec, value in self._match_signature(arguments)
            ]
            arguments |= nest.pack(self._get_declared(), checked)
            leaves = [
                asarray(x) if _is_array(x) else x for x in nest.flatten(arguments, _is_branch)
            ]
            return self._run(nest.pack(arguments, leaves, _is_branch))

    def _get_executable(self, specs: dict[str, Any]) -> Executable:
        key = nest.outline(specs), *nest.flatten(specs)
        if key not in self._executables:
            with self._lock:
                if key not in self._executables:
                    trace = Trace(self._run, specs, self._options, feeds_variables=True)
                    executable = Executable(trace)
                    if self._seed is not None:
                        executable.module.seed(self._seed)
                    self._executables[key] = executable
        return self._executables[key]

    def trace(self, /, *args: Any, **kwargs: Any) -> Trace:
        """Traces the function anew, with the variables' present values as their initial ones.

        The arguments are as for a call, and a graft.TensorSpec may stand for an array. Without any,
        they are those of the input signature, or else of the latest call.
        """
        specs = self._analyze(args, kwargs)[0] if args or kwargs else self._get_usual_specs()
        return Trace(self._run, specs, self._options)

    def _get_usual_specs(self) -> dict[str, Any]:
        if self._latest is not None:
            return self._latest
        try:
            return self._analyze(self._input_signature or (), {})[0]
        except TypeError as error:
            raise TypeError(
                f"the arguments of {self._name} are not known yet; call it, give it an "
                "input_signature, or use trace(*arguments)"
            ) from error

    @property
    def graph(self) -> Graph:
        """A new graph, to save, edit or draw: `trace().graph`."""
        return self.trace().graph

    @property
    def module(self) -> Module:
        """The module for the latest call or the input signature, to save or to inspect.

        If the function uses variables, it is a new one, with a copy of their present values.
        """
        executable = self._get_executable(self._get_usual_specs())
        return self.trace().compile() if executable.variables else executable.module

    def seed(self, seed: int) -> None:
        """Restarts the random ops, as Module.seed does, for arguments of every type."""
        with self._lock:
            for executable in self._executables.values():
                executable.module.seed(seed)
            self._seed = seed

    def __repr__(self) -> str:
        return f"<graft.TracedFunction {self._name}{self._parameters}>"


@overload
def function(
    python_function: Callable[..., Any],
    /,
    *,
    input_signature: Sequence[Any] | None = None,
    static: str | Sequence[str] = (),
    **options: Any,
) -> TracedFunction: ...


@overload
def function(
    *,
    input_signature: Sequence[Any] | None = None,
    static: str | Sequence[str] = (),
    **options: Any,
) -> Callable[[Callable[..., Any]], TracedFunction]: ...


def function(
    python_function: Callable[..., Any] | None = None,
    /,
    *,
    input_signature: Sequence[Any] | None = None,
    static: str | Sequence[str] = (),
    **options: Any,
) -> Any:
    """Makes a function of NumPy-style code run compiled. Use it as a decorator.

    The first call with arguments of new dtypes or ranks runs the Python code on tensors, which
    builds a graph, and compiles that for all sizes.

    Args:
        input_signature: A graft.TensorSpec, or a nest of them, for each of the first arguments.
            Sizes that it fixes are known while tracing, and make faster code.
        static: The parameters that stay Python's values, such as an axis. Each new value is traced
            anew, as any argument is that holds no numbers.
        options: As for graft.compile, such as `target`, `floatx` and `threads`.
    """

    def decorate(decorated: Callable[..., Any]) -> TracedFunction:
        names = [static] if isinstance(static, str) else static
        return TracedFunction(decorated, input_signature, names, options)

    return decorate if python_function is None else decorate(python_function)
