"""Values that last from call to call."""

import functools
import threading
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graft._operators import Operators
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.checks import require_shape
from graft._trace.context import Binding, get_context, is_building, is_tracing, op, outermost
from graft._trace.convert import Operand, can_hold, is_literal, to_array, to_dtype, to_fitting
from graft._trace.nodes import add_node, constant, emit
from graft._trace.order import Access
from graft._trace.spec import may_be_equal, to_sizes


class Variable(Operators):
    """An array that traced functions read and assign, and that keeps its value between calls.

    All functions share the one value. Ops take a variable as they take a tensor, and read it then.

    Args:
        shape: By default that of the initial value. A size of None may change.
    """

    __module__ = "graft"

    def __init__(
        self,
        initial_value: ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        shape: Iterable[int | None] | None = None,
        name: str = "Variable",
    ) -> None:
        if is_tracing():
            raise ValueError(
                "a Variable cannot be made while tracing, which may happen once or many times; "
                "make it outside the function"
            )
        value = to_array(initial_value, None if dtype is None else to_dtype(dtype))
        self.name = name
        self.dtype = value.dtype
        self._shape = value.shape if shape is None else to_sizes(shape) or ()
        #: Calls that assign the variable take turns.
        self._turn = threading.RLock()
        self._store(value)

    def _store(self, value: NDArray[Any]) -> None:
        if not may_be_equal(value.shape, self.shape):
            raise ValueError(
                f"{self._role} must have the shape {self.shape}, but has {value.shape}"
            )
        self._value = np.array(value, self.dtype, order="C")

    @property
    def shape(self) -> tuple[int | None, ...]:
        return self._shape

    @property
    def _role(self) -> str:
        return f"the value of the variable '{self.name}'"

    def numpy(self) -> NDArray[Any]:
        """Returns a copy of the present value."""
        if is_tracing():
            raise TypeError(
                f"while tracing, {self._role} would become a constant; use the variable itself"
            )
        return self._value.copy()

    def _get_handle(self) -> Tensor:
        """Declares the variable in the outermost graph, on its first use there."""
        root = get_context().root
        if self not in root.variables or root.variables[self].handle.op.is_deleted:
            with outermost():
                attrs: dict[str, Any] = {"dtype": self.dtype, "shape": self.shape}
                name = root.graph.unique_name(self.name, mark_as_used=False)
                handle = emit("VarHandleOp", name=name, shared_name=name, **attrs)
                if root.feeds_variables:
                    value = emit("Placeholder", name=f"{name}/value", **attrs)
                    label, access = f"{name}/feed", Access(writes=(self,))
                else:
                    value = constant(self._value, f"{name}/initial_value")
                    label, access = f"{name}/Assign", None
                assign = add_node("AssignVariableOp", [handle, value], name=label, access=access)
            root.variables[self] = Binding(handle, value, assign)
        return root.variables[self].handle

    @op
    def read_value(self) -> Tensor:
        """Returns the value at this point of the program. Later assignments do not change it."""
        attrs = {"dtype": self.dtype, "_output_shapes": [self.shape]}
        read = add_node("ReadVariableOp", [self._get_handle()], attrs, access=Access(reads=(self,)))
        return read.outputs[0]

    _read = read_value

    def assign(self, value: Operand) -> Any:
        """Sets the value: at this point of a traced program, or outside one at once.

        In a graph, returns the operation.
        """
        if _is_traced(value):
            return self._add_assignment(value)
        array = to_array(value, self.dtype if is_literal(value) else None)
        if not can_hold(self.dtype, value if is_literal(value) else array):
            raise TypeError(f"{self._role} must be {self.dtype}, but is {np.asarray(value).dtype}")
        with self._turn:
            self._store(array)
        return None

    @op
    def _add_assignment(self, value: Operand) -> Any:
        value = require_shape(to_fitting(value, self.dtype, self._role), self.shape, self._role)
        inputs = [self._get_handle(), value]
        return add_node("AssignVariableOp", inputs, access=Access(writes=(self,)))

    def assign_add(self, delta: Any) -> Any:
        """As `assign`, with the value plus `delta`."""
        with self._turn:
            return self.assign(np.add(self, delta))

    def assign_sub(self, delta: Any) -> Any:
        """As `assign`, with the value minus `delta`."""
        with self._turn:
            return self.assign(np.subtract(self, delta))

    def _refuse_in_place(self, other: object) -> NoReturn:
        raise TypeError("this would replace the variable by a tensor; use assign or assign_add")

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ifloordiv__ = __ipow__ = _refuse_in_place

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Variable, shape=self.shape, name=self.name), (self._value,)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.numpy(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if _is_traced(args):
            return super().__array_ufunc__(ufunc, method, *args, **kwargs)
        return getattr(ufunc, method)(*_with_values(args), **kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if _is_traced((args, kwargs)):
            return super().__array_function__(function, types, args, kwargs)
        return function(*_with_values(args), **_with_values(kwargs))

    def __repr__(self) -> str:
        return f"<graft.Variable '{self.name}' shape={self.shape} dtype={self.dtype}>"


def _is_traced(arguments: Any) -> bool:
    return is_building() or any(isinstance(leaf, Tensor) for leaf in nest.flatten(arguments))


def _with_values(arguments: Any) -> Any:
    """Outside a graph, NumPy computes on the present values."""
    return nest.map_leaves(lambda x: x.numpy() if isinstance(x, Variable) else x, arguments)
