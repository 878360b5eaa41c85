"""Python's values as the native library takes them."""

import operator
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graft._error import Error
from graft._port import view

#: One Feature of an Example: None if it has no kind.
Values: TypeAlias = list[bytes] | NDArray[Any] | None

_INT64_MAX = 2**63 - 1
_TEXT = (bytes, str, bytearray, memoryview)


def encode_name(name: object) -> bytes:
    if not isinstance(name, str):
        raise Error(f"a feature's name must be a str, not {name!r:.60}")
    return name.encode(errors="surrogateescape")


def decode_name(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def to_bytes(value: object, what: str) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise Error(f"{what} must be bytes, not {value!r:.60}")
    return value if isinstance(value, bytes) else bytes(value)


def to_count(value: Any, what: str, least: int, most: int = _INT64_MAX) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise Error(f"{what} must be a whole number, not {value!r:.60}")
    count = operator.index(value)
    if not least <= count <= most:
        bound = f"at least {least}" if count < least else f"at most {most}"
        raise Error(f"{what} must be {bound}, not {count}")
    return count


def _flatten(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return [leaf for item in value.flat for leaf in _flatten(item)]
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _flatten(item)]
    return [value]


def _find_first(value: Any) -> Any:
    return _find_first(value[0]) if isinstance(value, list | tuple) and value else value


def _to_strings(leaves: list[Any], what: str) -> list[bytes]:
    if not all(isinstance(leaf, _TEXT) for leaf in leaves):
        raise Error(f"{what} must hold only numbers, or only bytes and text")
    return [leaf.encode() if isinstance(leaf, str) else bytes(leaf) for leaf in leaves]


def _to_numbers(array: NDArray[Any], what: str) -> NDArray[Any]:
    if array.dtype.kind in "biu":
        if array.dtype == np.uint64 and array.size and array.max() > _INT64_MAX:
            raise Error(f"{what} holds {array.max()}, which does not fit in int64")
        return np.ascontiguousarray(array, np.int64)
    if array.dtype.kind != "f" and array.dtype.name != "bfloat16":
        raise Error(f"{what} is {array.dtype}, but an Example holds integers, floats and bytes")
    try:
        with np.errstate(over="raise"):
            return np.ascontiguousarray(array, np.float32)
    except FloatingPointError:
        raise Error(f"{what} holds a number that does not fit in float32") from None


def to_values(value: Any, what: str) -> Values:
    """Flattens `value`. Integers and booleans become int64, floats float32, and text UTF-8."""
    if value is None:
        return None
    if isinstance(_find_first(value), _TEXT):
        return _to_strings(_flatten(value), what)
    try:
        array = view(value)
    except ValueError as error:
        raise Error(f"{what} cannot be read as an array: {error}") from error
    is_list = isinstance(value, list | tuple | range)
    if is_list and array.size == 0:
        return None
    # NumPy would drop the zeros that end a string, and make floats of mixed large integers.
    if array.dtype.kind in "OSU" or (is_list and array.dtype.kind == "f"):
        leaves = _flatten(value if is_list else array)
        if leaves and all(isinstance(leaf, int | np.integer) for leaf in leaves):
            try:
                return np.array(list(map(int, leaves)), np.int64)
            except OverflowError:
                raise Error(f"{what} holds an integer that does not fit in int64") from None
        if array.dtype == object and leaves and all(isinstance(leaf, Real) for leaf in leaves):
            array = np.array(leaves)
        if array.dtype.kind != "f":
            return _to_strings(leaves, what)
    return _to_numbers(array, what)
