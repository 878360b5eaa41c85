"""What makes tensors and variables act as NumPy's arrays do."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

# The ops are built on tensors, so they are looked up only once they are called.
import graft

if TYPE_CHECKING:
    from graft._ops.indexing import At
    from graft._ops.reduction import Axes
    from graft._tensor import Tensor
    from graft._trace.convert import Operand, Size

    _Binary = Callable[[Operand, Operand], Tensor]

_UFUNC_NAMES = {"absolute": "abs", "fabs": "abs", "conjugate": "conj", "rint": "round"}


def _forward(name: str) -> Callable[[Operators, Operand], Tensor]:
    return lambda self, other: getattr(graft, name)(self, other)


def _reflected(name: str) -> Callable[[Operators, Operand], Tensor]:
    return lambda self, other: getattr(graft, name)(other, self)


def _spread(sizes: tuple[Any, ...]) -> Any:
    """NumPy's methods take sizes and axes one by one, or as a sequence."""
    return sizes[0] if len(sizes) == 1 else sizes


class Operators:
    """Each method adds nodes, as the function of the same name in `graft` does."""

    __slots__ = ()
    __hash__ = object.__hash__

    def _read(self) -> Tensor:
        raise NotImplementedError

    if TYPE_CHECKING:

        @property
        def shape(self) -> tuple[int | None, ...] | None: ...

    def __eq__(self, other: Any) -> Any:
        return _compare(graft.equal, self, other, self is other)

    def __ne__(self, other: Any) -> Any:
        return _compare(graft.not_equal, self, other, self is not other)

    __lt__, __le__ = _forward("less"), _forward("less_equal")
    __gt__, __ge__ = _forward("greater"), _forward("greater_equal")
    __add__, __radd__ = _forward("add"), _reflected("add")
    __sub__, __rsub__ = _forward("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _forward("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _forward("divide"), _reflected("divide")
    __floordiv__, __rfloordiv__ = _forward("floor_divide"), _reflected("floor_divide")
    __mod__, __rmod__ = _forward("remainder"), _reflected("remainder")
    __pow__, __rpow__ = _forward("power"), _reflected("power")
    __matmul__, __rmatmul__ = _forward("matmul"), _reflected("matmul")
    __and__, __rand__ = _forward("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _forward("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _forward("bitwise_xor"), _reflected("bitwise_xor")
    __lshift__, __rlshift__ = _forward("left_shift"), _reflected("left_shift")
    __rshift__, __rrshift__ = _forward("right_shift"), _reflected("right_shift")

    def __neg__(self) -> Tensor:
        return graft.negative(self)

    def __pos__(self) -> Tensor:
        return graft.asarray(self)

    def __abs__(self) -> Tensor:
        return graft.abs(self)

    def __invert__(self) -> Tensor:
        return graft.invert(self)

    def __getitem__(self, key: object) -> Tensor:
        return graft._ops.indexing.getitem(self, key)

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError("a tensor cannot change in place; write x = x.at[key].set(value)")

    @property
    def at(self) -> At:
        """`x.at[key].set(value)` returns a changed copy, as do `add`, `min` and `max`."""
        return graft._ops.indexing.At(self)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(graft.unstack(self))

    def __len__(self) -> int:
        shape = self.shape
        if not shape or shape[0] is None:
            raise TypeError(
                f"len() needs a first size that is known while tracing, but the shape is {shape}; "
                "graft.shape(x) gives the sizes at run time"
            )
        return shape[0]

    def _refuse(self, use: str, remedy: str) -> NoReturn:
        raise TypeError(f"{self!r} has no value until the graph runs, so it is no {use}; {remedy}")

    def __bool__(self) -> bool:
        self._refuse(
            "Python bool",
            "use graft.cond or graft.where for `if`, graft.while_loop for `while`, and &, | and ~ "
            "for `and`, `or` and `not`, or name the argument in graft.function(static=...)",
        )

    def __index__(self) -> int:
        self._refuse(
            "Python int",
            "use graft.while_loop for `range`, graft.asarray(table)[index] to look up, or "
            "name the argument in graft.function(static=...)",
        )

    def __float__(self) -> float:
        self._refuse("Python float", "use graft's ops in place of math's, or astype(float)")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        self._refuse("NumPy array", "use graft.asarray, on an array that it indexes too")

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if method != "__call__" or kwargs:
            raise TypeError(
                f"numpy.{ufunc.__name__} can be traced only as a plain call; for `array += tensor` "
                "write `array = array + tensor`"
            )
        return _find_op("numpy", _UFUNC_NAMES.get(ufunc.__name__, ufunc.__name__))(*args)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        found = _find_op(function.__module__, function.__name__)
        try:
            inspect.signature(found).bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"graft's {function.__name__} differs from NumPy's: {error}") from None
        return found(*args, **kwargs)

    @property
    def ndim(self) -> int:
        return graft.ndim(self)

    @property
    def size(self) -> Size:
        return graft.size(self)

    @property
    def T(self) -> Tensor:
        return graft.transpose(self)

    @property
    def mT(self) -> Tensor:
        return graft.swapaxes(self, -1, -2)

    @property
    def real(self) -> Tensor:
        return graft.real(self)

    @property
    def imag(self) -> Tensor:
        return graft.imag(self)

    def astype(self, dtype: DTypeLike) -> Tensor:
        return graft.astype(self, dtype)

    def reshape(self, *shape: Size | Sequence[Size]) -> Tensor:
        return graft.reshape(self, _spread(shape))

    def transpose(self, *axes: int | Sequence[int]) -> Tensor:
        return graft.transpose(self, np.ravel(_spread(axes)).tolist() if axes else None)

    def ravel(self) -> Tensor:
        return graft.ravel(self)

    flatten = ravel

    def squeeze(self, axis: Axes = None) -> Tensor:
        return graft.squeeze(self, axis)

    def swapaxes(self, axis1: int, axis2: int) -> Tensor:
        return graft.swapaxes(self, axis1, axis2)

    def clip(self, min: Operand | None = None, max: Operand | None = None) -> Tensor:
        return graft.clip(self, min, max)

    def dot(self, other: Operand) -> Tensor:
        return graft.dot(self, other)

    def sum(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.sum(self, axis, keepdims=keepdims)

    def prod(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.prod(self, axis, keepdims=keepdims)

    def mean(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.mean(self, axis, keepdims=keepdims)

    def var(self, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
        return graft.var(self, axis, ddof=ddof, keepdims=keepdims)

    def std(self, axis: Axes = None, *, ddof: int = 0, keepdims: bool = False) -> Tensor:
        return graft.std(self, axis, ddof=ddof, keepdims=keepdims)

    def max(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.max(self, axis, keepdims=keepdims)

    def min(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.min(self, axis, keepdims=keepdims)

    def all(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.all(self, axis, keepdims=keepdims)

    def any(self, axis: Axes = None, *, keepdims: bool = False) -> Tensor:
        return graft.any(self, axis, keepdims=keepdims)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return graft.argmax(self, axis, keepdims=keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
        return graft.argmin(self, axis, keepdims=keepdims)

    def cumsum(self, axis: int | None = None) -> Tensor:
        return graft.cumsum(self, axis)


class _Comparison(Operators):
    """`a == b` outside a trace, where code that edits a graph asks if two tensors are the same.

    That is its truth. As an operand, it adds the node that compares their elements.
    """

    def __init__(self, compare: _Binary, first: Operators, second: Operators, truth: bool) -> None:
        self._compare, self._tensor, self._other, self._truth = compare, first, second, truth

    def _read(self) -> Tensor:
        return self._compare(self._tensor, self._other)

    @property
    def shape(self) -> tuple[int | None, ...] | None:
        return self._read().shape

    def __bool__(self) -> bool:
        return self._truth

    def __repr__(self) -> str:
        return repr(self._truth)


def _compare(compare: _Binary, first: Operators, second: Any, by_identity: bool) -> Any:
    is_array = isinstance(second, (Operators, np.ndarray, np.generic))
    if not is_array and not graft._trace.convert.is_literal(second):
        return by_identity
    if isinstance(second, Operators) and not graft._trace.context.is_tracing():
        return _Comparison(compare, first, second, by_identity)
    return compare(first, second)


def _find_op(module: str, name: str) -> Callable[..., Any]:
    """Returns Graft's op for one of NumPy's functions."""
    if module.startswith("numpy.linalg") and name in graft.linalg.__all__:
        return getattr(graft.linalg, name)  # type: ignore[no-any-return]
    if module == "numpy" and name in graft._ops.library.__all__:
        return getattr(graft, name)  # type: ignore[no-any-return]
    raise TypeError(
        f"{module}.{name} cannot be traced; write it with graft's ops, or with graft.raw_op"
    )
