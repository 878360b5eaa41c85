"""What the generator knows of a tensor."""

import enum
import itertools
import math
from dataclasses import dataclass

#: How many times each module is called, with other sizes each time.
CALLS = 4

BOOL = ("bool",)
INDICES = ("int32", "int64")
SIGNED = (*INDICES, "int8", "int16")
INTEGERS = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
WIDE = ("float32", "float64")
NARROW = ("float16", "bfloat16")
FLOATS = WIDE + NARROW
COMPLEX = ("complex64", "complex128")
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEX
ANY = NUMBERS + BOOL


class Flaw(enum.Flag):
    """Why a tensor is unfit for some ops. One with none holds short, finite numbers."""

    NONE = 0
    #: Two right answers may differ in their last digits, so no discontinuous op may read it.
    ROUNDED = 1
    #: It may hold NaN or infinity, on which some of TensorFlow's ops have no fixed result.
    NONFINITE = 2
    ALL = 3


new_token = itertools.count(1).__next__


@dataclass(frozen=True)
class Size:
    """An axis's length in each call.

    One that depends on data or on the trip has a `token` to know it by, and `each` is its bound.
    """

    each: tuple[int, ...]
    token: int = 0

    @property
    def static(self):
        return self.each[0] if len(set(self.each)) == 1 and not self.token else None

    def at_most(self):
        return Size(self.each, new_token())

    def __add__(self, other):
        return derive(lambda a, b: a + b, self, other)

    def __mul__(self, other):
        return derive(lambda a, b: a * b, self, other)


def fixed(length):
    return Size((length,) * CALLS)


ONE = fixed(1)


def derive(formula, *sizes):
    sizes = [size if isinstance(size, Size) else fixed(size) for size in sizes]
    each = tuple(max(0, formula(*(size.each[call] for size in sizes))) for call in range(CALLS))
    return Size(each, new_token() if any(size.token for size in sizes) else 0)


def product(shape):
    return shape[0] if len(shape) == 1 else math.prod(shape, start=ONE)


def count_elements(shape):
    return max(product(shape).each)


def either(a, b):
    return a if a == b else derive(max, a, b).at_most()


def with_axis(shape, axis, *sizes):
    """`shape` with `sizes` in place of an axis."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


@dataclass(frozen=True)
class Value:
    name: str
    dtype: str
    shape: tuple[Size, ...]
    flaws: Flaw = Flaw.NONE
    #: A list's shape is that of its elements, stacked.
    is_list: bool = False

    @property
    def rank(self):
        return len(self.shape)

    def __str__(self):
        return self.name
