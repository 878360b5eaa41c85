"""The dtypes and shapes of a graph's tensors."""

import functools
import operator
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from graft._port import dtype_from_name

_OPAQUE_PREFIXES = ("string", "resource", "variant", "unknown", "qint", "quint")
_NARROW_PREFIXES = ("float4_", "float8_", "int2", "int4", "uint2", "uint4")


class OpaqueDType(str):
    """A dtype that NumPy lacks, such as "string", "resource" or "qint8". It equals its name."""

    __slots__ = ()
    kind = "O"

    @property
    def name(self) -> str:
        return str(self)


DType: TypeAlias = np.dtype[Any] | OpaqueDType


class Shape(tuple[int | None, ...]):
    """The sizes of a tensor of known rank. None is a size that is not known."""

    __slots__ = ()

    @property
    def rank(self) -> int:
        return len(self)

    ndims = rank

    def as_list(self) -> list[int | None]:
        return list(self)

    def is_fully_defined(self) -> bool:
        return None not in self


@functools.cache
def make_dtype(name: str) -> DType:
    """The dtype of TensorFlow's name. A reference has the dtype of what it refers to."""
    name = name.removesuffix("_ref")
    is_opaque = name.startswith(_OPAQUE_PREFIXES + _NARROW_PREFIXES)
    return OpaqueDType(name) if is_opaque else dtype_from_name(name)


def name_dtype(dtype: Any) -> str:
    """TensorFlow's name for a NumPy or TensorFlow dtype, or for what np.dtype accepts."""
    if hasattr(dtype, "as_datatype_enum"):
        return str(dtype.name)
    if isinstance(dtype, str) and (
        dtype.startswith((*_OPAQUE_PREFIXES, *_NARROW_PREFIXES, "bfloat16"))
        or dtype.endswith("_ref")
    ):
        return str(dtype)
    if dtype is None:
        raise TypeError("None is not a dtype")
    dtype = np.dtype(dtype)
    return "string" if dtype.kind in "OSU" else str(dtype.name)


def list_sizes(shape: Iterable[Any] | None) -> list[int | None] | None:
    """Reads a shape, TensorFlow's too. None is any rank, and a size of None or -1 is any size."""
    if shape is None or getattr(shape, "rank", 0) is None:
        return None
    sizes = (getattr(size, "value", size) for size in shape)
    return [None if size is None or size == -1 else operator.index(size) for size in sizes]
