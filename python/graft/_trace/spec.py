"""What is known of a tensor before it has a value."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from graft._trace.convert import to_dtype
from graft._types import list_sizes

#: None is an unknown size, or in place of the tuple an unknown rank.
Sizes: TypeAlias = tuple[int | None, ...] | None


@dataclass(frozen=True, init=False)
class TensorSpec:
    """A shape and a dtype. A size of None is any size."""

    __module__ = "graft"

    shape: Sizes
    dtype: np.dtype[Any]

    def __init__(self, shape: Iterable[int | None] | None, dtype: DTypeLike = float) -> None:
        object.__setattr__(self, "shape", to_sizes(shape))
        object.__setattr__(self, "dtype", to_dtype(dtype))


def to_sizes(shape: Iterable[int | None] | None) -> Sizes:
    listed = list_sizes(shape)
    if listed is None:
        return None
    sizes = tuple(listed)
    if any(size is not None and size < 0 for size in sizes):
        raise ValueError(f"the shape {sizes} has a negative size; use None for any size")
    return sizes


def join_sizes(first: Sizes, second: Sizes) -> Sizes:
    """Returns what both say."""
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def may_be_equal(first: Sizes, second: Sizes) -> bool:
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(
        a == b or None in (a, b) for a, b in zip(first, second, strict=True)
    )
