"""Attributes between Python's values and the form that Bridge/Attributes.cpp reads and writes."""

import functools
import numbers
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graft._native import call
from graft._port import Port, convert
from graft._types import OpaqueDType, Shape, list_sizes, make_dtype, name_dtype

# Those that any op may have.
_COMMON_KINDS = {"_output_shapes": "list(shape)"}


@functools.cache
def _get_kinds(op_type: str) -> dict[str, str]:
    return _COMMON_KINDS | dict(call("attribute_kinds", op_type))


def _guess_kind(value: Any) -> str:
    if hasattr(value, "as_list"):
        return "shape"
    if isinstance(value, (np.dtype, type, OpaqueDType)) or hasattr(value, "as_datatype_enum"):
        return "type"
    if hasattr(value, "as_graph_def"):
        return "func"
    if isinstance(value, (list, tuple)):
        return f"list({_guess_kind(value[0]) if value else 'int'})"
    kinds: dict[str, Any] = {
        "bool": (bool, np.bool_),
        "int": numbers.Integral,
        "float": numbers.Real,
        "string": (str, bytes),
    }
    return next((kind for kind, types in kinds.items() if isinstance(value, types)), "tensor")


def _encode_text(text: str | bytes) -> bytes:
    if not isinstance(text, (str, bytes)):
        raise TypeError(f"{text!r:.60} is not text")
    return text.encode() if isinstance(text, str) else bytes(text)


def _encode_tensor(array: NDArray[Any]) -> object:
    dtype = name_dtype(array.dtype)
    if dtype == "string":
        return [[dtype, array.shape], [_encode_text(text) for text in array.flat]]
    return [[dtype, array.shape], array.astype(array.dtype.newbyteorder("="), copy=False).tobytes()]


def _encode(kind: str, value: Any) -> object:
    if kind.startswith("list("):
        if isinstance(value, (str, bytes)):
            raise TypeError("it is text")
        return ["list", [_encode(kind[len("list(") : -1], item) for item in value]]
    match kind:
        case "string":
            return _encode_text(value)
        case "int":
            return operator.index(value)
        case "float" if isinstance(value, numbers.Real):
            return float(value)
        case "bool" if isinstance(value, (numbers.Integral, np.bool_)):
            return bool(value)
        case "type":
            return [kind, name_dtype(value)]
        case "shape":
            return [kind, ["float32", list_sizes(value)]]
        case "tensor":
            return [kind, _encode_tensor(np.asarray(value))]
        case "func" if isinstance(name := getattr(value, "name", value), str):
            return [kind, name]
    raise TypeError(f"it is a {type(value).__name__}")


def encode_attribute(op_type: str, name: str, value: object) -> object:
    """The op's signature says what `value` is meant as, or else the value's type does."""
    if not name:
        raise ValueError("an attribute needs a name")
    kind = _get_kinds(op_type).get(name) or _guess_kind(value)
    try:
        return _encode(kind, value)
    except TypeError as error:
        raise TypeError(
            f"the attribute '{name}' of {op_type} is a {kind}, which {value!r:.60} is not: {error}"
        ) from None


def give_dtype(value: object, dtype: object) -> object:
    """Python's numbers take the dtype of the constant that they are for, if they fit it."""
    known = make_dtype(name_dtype(dtype))
    if isinstance(known, OpaqueDType) or not isinstance(value, (int, float, complex, list, tuple)):
        return value
    return convert(Port("value", known, ()), value)


def encode_attributes(op_type: str, attrs: Mapping[str, object]) -> object:
    if op_type == "Const" and "value" in attrs:
        dtype = attrs.get("dtype", np.asarray(attrs["value"]).dtype)
        attrs = {**attrs, "dtype": dtype, "value": give_dtype(attrs["value"], dtype)}
    return ["attrs", [[key, encode_attribute(op_type, key, value)] for key, value in attrs.items()]]


def _decode_tensor(dtype: str, shape: list[int], elements: bytes | list[bytes]) -> NDArray[Any]:
    if isinstance(elements, list):
        array = np.array(elements, object)
    else:
        known = make_dtype(dtype)
        array = np.frombuffer(elements, np.uint8 if isinstance(known, OpaqueDType) else known)
    return np.full(shape, array[0], array.dtype) if array.size == 1 else array.reshape(shape).copy()


def decode_attribute(encoded: Any) -> Any:
    match encoded:
        case ["list", items]:
            return [decode_attribute(item) for item in items]
        case ["type", name]:
            return make_dtype(name)
        case ["shape", sizes]:
            return None if sizes is None else Shape(sizes)
        case ["tensor", contents]:
            return _decode_tensor(*contents)
        case [_, contents]:
            return contents
    return encoded
