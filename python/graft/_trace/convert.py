"""From Python's and NumPy's values to tensors, and the dtype that operands agree on."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graft._operators import Operators
from graft._tensor import Tensor
from graft._trace import nest
from graft._trace.context import get_context, op
from graft._trace.nodes import constant, dtype_of, emit

DType: TypeAlias = np.dtype[Any]


Operand: TypeAlias = Operators | ArrayLike | Sequence[Any]
#: A size, or an index, which need not be known until run time.
Size: TypeAlias = int | Tensor
Shape: TypeAlias = Size | Sequence[Size]

INDEX = np.dtype(np.int32)
FLOAT = np.dtype(np.float32)
_DEFAULTS: dict[str, DType] = {
    "b": np.dtype(bool),
    "i": INDEX,
    "f": FLOAT,
    "c": np.dtype(np.complex64),
}


def kind(dtype: DType) -> str:
    """Returns "b", "i", "f" or "c", each of which holds the values of those before it."""
    return "f" if dtype.name == "bfloat16" else dtype.kind.replace("u", "i")


def _level(dtype: DType) -> int:
    return "bifc".find(kind(dtype))


def to_dtype(dtype: DTypeLike) -> DType:
    """Python's `int`, `float` and `complex` stand for the dtypes that their values get."""
    if dtype is int or dtype is float or dtype is complex:
        return _DEFAULTS[np.dtype(dtype).kind]
    return np.dtype(getattr(dtype, "as_numpy_dtype", dtype))


def is_literal(value: object) -> bool:
    """Whether `value` is Python's numbers, which take the dtype of the tensor beside them."""
    if isinstance(value, (list, tuple, range)):
        return all(map(is_literal, value))
    return isinstance(value, (int, float, complex))


def to_array(value: Any, dtype: DType | None = None) -> NDArray[Any]:
    """Returns numbers as an array. Python's are 32 bits wide, and raise if they do not fit."""
    array = np.asarray(value)
    if dtype is None and is_literal(value):
        dtype = _DEFAULTS.get(kind(array.dtype), INDEX)
    elif _level(array.dtype) < 0 and not is_literal(value):
        raise TypeError(f"expected a tensor or numbers, but got {value!r:.60}")
    if dtype is None:
        return array
    converted = array.astype(dtype)
    if is_literal(value) and kind(dtype) == "i" and array.dtype.kind != "f":
        changed = converted != array
        if changed.any():
            raise OverflowError(f"{array[changed][0]} does not fit in {dtype}; use a wider dtype")
    return converted


@op
def asarray(value: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """Returns a tensor for numbers, an array, a variable, or nested lists of any of them."""
    wanted = None if dtype is None else to_dtype(dtype)
    if isinstance(value, Operators):
        value = value._read()
    elif isinstance(value, (list, tuple)) and any(
        isinstance(leaf, Operators) for leaf in nest.flatten(value)
    ):
        parts = unify(*value) if wanted is None else [asarray(part, wanted) for part in value]
        value = emit("Pack", parts)
    if not isinstance(value, Tensor):
        return constant(to_array(value, wanted))
    get_context().require_visible(value)
    if wanted is None or dtype_of(value) == wanted:
        return value
    return emit("Cast", value, DstT=wanted)


def promote(first: DType, second: DType) -> DType:
    """As NumPy does, except that an integer never widens a float."""
    lower, higher = sorted((first, second), key=_level)
    if lower == higher or (_level(lower) < _level(FLOAT) <= _level(higher)):
        return higher
    if "bfloat16" in (lower.name, higher.name):
        return np.promote_types(higher if lower.name == "bfloat16" else lower, FLOAT)
    return np.promote_types(lower, higher)


def widen(dtype: DType, least: str) -> DType:
    """Returns `dtype`, or else one that is at least of the kind `least`."""
    default = _DEFAULTS[least]
    return dtype if _level(dtype) >= _level(default) else promote(dtype, default)


def unify(*operands: Operand, least: str = "b") -> list[Tensor]:
    """Returns the operands with one dtype, which is at least of the kind `least`."""
    values = [each if is_literal(each) else asarray(each) for each in operands]
    dtypes = [dtype_of(each) for each in values if isinstance(each, Tensor)]
    common = dtypes[0] if dtypes else _DEFAULTS["b"]
    for dtype in dtypes:
        common = promote(common, dtype)
    for each in values:
        if not isinstance(each, Tensor):
            common = widen(common, _kind_of_literal(each))
    return [asarray(each, widen(common, least)) for each in values]


def can_hold(dtype: DType, literal: Any) -> bool:
    """Whether Python's numbers may take `dtype`, as a float may not take an integer's."""
    return widen(dtype, _kind_of_literal(literal)) == dtype


def _kind_of_literal(literal: Any) -> str:
    array = np.asarray(literal)
    # An integer that NumPy cannot hold is an object.
    return kind(array.dtype).replace("O", "i") if array.size else "b"


def to_fitting(value: Operand, dtype: DType, what: str) -> Tensor:
    """Returns `value` in `dtype`, unless that would change the kind of its numbers."""
    if not is_literal(value):
        value = asarray(value)
    if not isinstance(value, Tensor) and can_hold(dtype, value):
        return asarray(value, dtype)
    given = dtype_of(asarray(value))
    if _level(given) > _level(dtype):
        raise TypeError(f"{what} must be {dtype}, but is {given}; convert it with astype")
    return asarray(value, dtype)


def to_predicate(value: Operand) -> Tensor:
    predicate = asarray(value, bool)
    if predicate.shape:
        raise ValueError(
            f"a condition must be a scalar, but has the shape {predicate.shape}; "
            "reduce it with any() or all(), or use graft.where"
        )
    return predicate


def to_float(x: Operand) -> Tensor:
    return unify(x, least="f")[0]


def to_integers(value: Operand, what: str) -> Tensor:
    if is_literal(value) and not np.size(value):
        return asarray(value, INDEX)
    tensor = asarray(value)
    if kind(dtype_of(tensor)) != "i":
        raise TypeError(f"{what} must be of integers, but is {dtype_of(tensor)}")
    return tensor


def _saturate(tensor: Tensor, dtype: DType) -> Tensor:
    """An index that `dtype` cannot hold stays out of range, where a cast would wrap it around."""
    given, limits = dtype_of(tensor), np.iinfo(dtype)
    if np.iinfo(given).max > limits.max:
        tensor = emit("Minimum", tensor, asarray(limits.max, given))
    if np.iinfo(given).min < limits.min:
        tensor = emit("Maximum", tensor, asarray(limits.min, given))
    return asarray(tensor, dtype)


def to_index(value: Operand, what: str = "an index") -> Tensor:
    """Returns integers as int32 if that holds all of their dtype, and else as int64."""
    tensor = to_integers(value, what)
    return _saturate(tensor, INDEX if np.can_cast(dtype_of(tensor), INDEX) else np.dtype(np.int64))


def to_int32(value: Operand, what: str = "an index") -> Tensor:
    return _saturate(to_integers(value, what), INDEX)


def to_shape(shape: Shape) -> Tensor:
    """Returns a vector of sizes."""
    if isinstance(shape, Tensor):
        return to_int32(shape if shape.shape != () else [shape], "a shape")
    sizes = [shape] if shape is None or isinstance(shape, (int, np.integer)) else list(shape)
    if any(size is None for size in sizes):
        raise TypeError(
            "a size is None, as x.shape gives for one that is not known until run time; "
            "use graft.shape(x), which gives a tensor there"
        )
    return to_int32([int(n) if isinstance(n, np.integer) else n for n in sizes], "a shape")


def static_shape(x: Tensor) -> tuple[int | None, ...]:
    shape = x.shape
    if shape is None:
        raise ValueError(
            f"this op needs the rank of '{x.name}', which is unknown; "
            "state it with graft.ensure_shape"
        )
    return shape


def rank_of(x: Tensor) -> int:
    return len(static_shape(x))


def to_axis(axis: int, rank: int) -> int:
    if isinstance(axis, Tensor):
        raise TypeError(
            "an axis must be known while tracing, but this is a tensor; if it is an argument, "
            "name it in graft.function(static=...)"
        )
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for rank {rank}")
    return int(axis % rank)


def to_list(given: Any) -> list[Any]:
    """Lists one axis or count, or several, which may be a NumPy array."""
    if isinstance(given, np.ndarray):
        given = given.tolist()
    return list(given) if isinstance(given, Sequence) else [given]


def to_axes(axis: int | Sequence[int] | None, rank: int) -> list[int]:
    """None is all axes."""
    if axis is None:
        return list(range(rank))
    return [to_axis(each, rank) for each in to_list(axis)]
