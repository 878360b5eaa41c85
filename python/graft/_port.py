"""A function's inputs and outputs, and the Python values that they accept."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graft._error import Error

_FLOAT16_MAX = 65504.0


@dataclass(frozen=True)
class Port:
    """An input or an output. A size of None is dynamic."""

    __module__ = "graft"

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]

    def __str__(self) -> str:
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        return f"{self.name}: {self.dtype}[{sizes}]"


def dtype_from_name(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        try:
            # Importing it teaches NumPy the name.
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise Error("NumPy needs a package for bfloat16: pip install ml_dtypes") from None
    return np.dtype(name)


def convert(port: Port, value: object) -> NDArray[Any]:
    """Returns `value` as a contiguous, aligned array of the port's dtype, copying only if needed.

    An array must have that dtype already. Python's numbers and lists have none, and take it.
    """
    if _is_fitting_scalar(port.dtype, value):
        return np.array(value, port.dtype)
    try:
        if isinstance(value, (int, float, complex, list, tuple, range)):
            return _from_numbers(port, np.asarray(value))
        array = view(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"input '{port.name}' cannot be read as an array: {error}") from error
    if array.dtype.kind in "OSU":
        raise Error(f"input '{port.name}' must be numeric, but is {value!r:.60}")
    if array.dtype != port.dtype and array.dtype.newbyteorder() != port.dtype:
        raise Error(
            f"input '{port.name}' has dtype {array.dtype}, but must be {port.dtype}; "
            f"convert it with astype('{port.dtype}')"
        )
    array = np.asarray(array, port.dtype, order="C")
    return array if array.flags.aligned else array.copy()


def _is_fitting_scalar(dtype: np.dtype[Any], value: object) -> bool:
    """Spots the usual scalars, whose full checks would cost more than a small call does."""
    if type(value) is float:
        return dtype.kind == "f" and abs(value) <= _FLOAT16_MAX
    if type(value) is int:
        return dtype.kind == "i" and value.bit_length() < 8 * dtype.itemsize
    return type(value) is dtype.type


def view(value: Any) -> NDArray[Any]:
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        try:
            return np.from_dlpack(value)
        except (BufferError, RuntimeError):
            # NumPy's DLPack has no bfloat16 and no GPUs, but the owner may convert.
            if not hasattr(value, "__array__"):
                raise
    return np.asarray(value)


def _from_numbers(port: Port, numbers: NDArray[Any]) -> NDArray[Any]:
    """Rounds numbers to a floating-point dtype, as literals are rounded, but never changes one."""
    accepted = {"b": "b", "i": "biu", "u": "biu", "c": "biufc"}.get(port.dtype.kind, "biuf")
    if numbers.size and numbers.dtype.kind not in accepted:
        raise Error(f"input '{port.name}' must be {port.dtype}, but holds {numbers.dtype} values")
    with np.errstate(all="ignore"):
        array = numbers.astype(port.dtype, order="C")
    changed = array != numbers if port.dtype.kind in "biu" else np.isinf(array) != np.isinf(numbers)
    if changed.any():
        raise Error(f"input '{port.name}': {numbers[changed][0]} does not fit in {port.dtype}")
    return array
