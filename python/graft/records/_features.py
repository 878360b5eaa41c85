"""Descriptions of the features to parse."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graft import _records
from graft._error import Error
from graft.records._batch import PackedArray, RaggedArray, SparseArray
from graft.records._values import Values, decode_name, encode_name, to_count, to_values

_ANY_SIZE = -1
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = ("bytes", "float32", "float64", "bool", *_INTEGERS)


@dataclass(frozen=True, repr=False)
class Feature:
    """How one feature becomes arrays. This is the base of the descriptions.

    A dtype is "bytes", a float type for a list of floats, or for a list of int64 any integer type
    or bool, which every value must fit.
    """

    #: The feature's name in the records, if it is not the name that the batch gives it.
    key: str | None = field(default=None, kw_only=True)

    _layout: ClassVar[str]
    #: What holds the arrays. Without one, they are the values and perhaps their lengths.
    _holder: ClassVar[Callable[..., Any] | None] = None

    def __repr__(self) -> str:
        values = ((each, getattr(self, each.name)) for each in fields(self))
        chosen = (f"{e.name}={v!r}" for e, v in values if repr(v) != repr(e.default))
        return f"{type(self).__name__}({', '.join(chosen)})"


@dataclass(frozen=True, repr=False)
class Fixed(Feature):
    """The same number of values in every record: [records, *shape].

    `default`, one value or all, stands in where the feature is absent or has no kind.
    """

    dtype: DTypeLike
    shape: tuple[int, ...] = ()
    default: Any = None

    _layout = "fixed"


@dataclass(frozen=True, repr=False)
class _Steps(Feature):
    dtype: DTypeLike
    shape: tuple[int, ...] = ()
    _: KW_ONLY
    padding: Any = None
    length: int | None = None
    truncate: bool = False
    allow_missing: bool = False


@dataclass(frozen=True, repr=False)
class Padded(_Steps):
    """Any number of steps of `shape`: [records, steps, *shape].

    Rows are padded to `length`, or else to the batch's longest, with `padding`, or else zero. A
    longer record is an error unless `truncate`, and an absent feature unless `allow_missing`.
    """

    _layout = "padded"


@dataclass(frozen=True, repr=False)
class Sequence(_Steps):
    """As Padded, from a SequenceExample's feature list."""

    _layout = "sequence"


@dataclass(frozen=True, repr=False)
class Sparse(Feature):
    """Any number of values, as a SparseArray of [records, values]."""

    dtype: DTypeLike

    _layout = "sparse"
    _holder = SparseArray


@dataclass(frozen=True, repr=False)
class SparseSequence(Feature):
    """A SequenceExample's feature list, as a SparseArray of [records, steps, values]."""

    dtype: DTypeLike

    _layout = "sparse sequence"
    _holder = SparseArray


@dataclass(frozen=True, repr=False)
class Ragged(Feature):
    """Any number of values, as a RaggedArray."""

    dtype: DTypeLike

    _layout = "ragged"
    _holder = RaggedArray


@dataclass(frozen=True, repr=False)
class Packed(Feature):
    """Several records' values in each row of `length`, as a PackedArray.

    A record goes to the first row with room for all its Packed features, and is never split. A
    longer record is an error unless `truncate`, and an absent feature unless `allow_missing`.
    """

    dtype: DTypeLike
    length: int
    _: KW_ONLY
    padding: Any = None
    truncate: bool = False
    allow_missing: bool = False

    _layout = "packed"
    _holder = PackedArray


@dataclass(frozen=True, repr=False)
class Image(Feature):
    """A PNG or a JPEG, as uint8 [records, height, width, channels].

    A height or a width of None is the images' own. All must have one size unless `pad`, which adds
    zeros below and to the right.
    """

    shape: tuple[int | None, int | None, int] = (None, None, 3)
    _: KW_ONLY
    pad: bool = False

    _layout = "image"


def _get_dtype_name(dtype: Any, what: str) -> str:
    try:
        known = np.dtype(getattr(dtype, "as_numpy_dtype", dtype))
        name = "bytes" if known.kind in "OS" else known.name
    except TypeError:
        name = None
    if dtype is None or name not in _DTYPES:
        raise Error(f"{what}: its dtype is {dtype!r}, but must be one of {', '.join(_DTYPES)}")
    return name


def _describe(name: str, feature: Feature) -> dict[str, Any]:
    what = f"feature '{name}'"
    if not hasattr(feature, "_layout"):
        raise Error(f"{what} must be described by records.Fixed or its like, not {feature!r:.60}")

    def to_size(size: Any, role: str) -> int:
        return _ANY_SIZE if size is None else to_count(size, f"{what}: {role}", 0)

    given = vars(feature)
    dtype = _get_dtype_name(given.get("dtype", "uint8"), what)
    shape = given.get("shape", ())
    fill = to_values(given.get("default", given.get("padding")), f"{what}: its default or padding")
    if dtype.startswith("float") and isinstance(fill, np.ndarray):
        fill = fill.astype(np.float32)
    return {
        "key": encode_name(name if feature.key is None else feature.key),
        "layout": feature._layout,
        "dtype": dtype,
        "shape": [
            to_size(s, "a size") for s in (shape if isinstance(shape, Iterable) else [shape])
        ],
        "fill": fill,
        "length": to_size(given.get("length"), "its length"),
    } | {flag: bool(given.get(flag)) for flag in ("truncate", "allow_missing", "pad")}


class Schema:
    """Named features, and the native parser for them."""

    def __init__(self, features: Mapping[str, Feature], max_image_bytes: int) -> None:
        if not isinstance(features, Mapping) or not features:
            raise Error(f"features must map names to descriptions, but is {features!r:.60}")
        self.parser = _records.Parser(
            [_describe(name, feature) for name, feature in features.items()], max_image_bytes
        )
        self._holders = [(name, feature._holder) for name, feature in features.items()]

    def arrange(
        self, columns: list[list[NDArray[Any]]]
    ) -> tuple[dict[str, Any], dict[str, NDArray[np.int64]]]:
        """Returns the features and the lengths."""
        features, lengths = {}, {}
        for (name, holder), arrays in zip(self._holders, columns, strict=True):
            features[name] = holder(*arrays) if holder else arrays[0]
            if not holder and len(arrays) > 1:
                lengths[name] = arrays[1]
        return features, lengths


def _from_native(
    name: bytes,
    own_key: bytes,
    layout: str,
    dtype: str,
    sizes: list[int],
    fill: Values,
    length: int,
    allow_missing: bool,
) -> Feature:
    key = None if own_key == name else decode_name(own_key)
    shape: Any = tuple(None if size == _ANY_SIZE else size for size in sizes)
    values = fill.tolist() if isinstance(fill, np.ndarray) else None
    value = values[0] if values and len(values) == 1 else values
    steps = None if length == _ANY_SIZE else length
    if layout == Fixed._layout:
        return Fixed(dtype, shape, value, key=key)
    if layout == Padded._layout:
        return Padded(
            dtype, shape, padding=value, length=steps, allow_missing=allow_missing, key=key
        )
    if layout == Image._layout:
        return Image(shape, key=key)
    return Sparse(dtype, key=key) if layout == Sparse._layout else Ragged(dtype, key=key)


def describe_feed(function: object, given: list[int]) -> tuple[dict[str, Feature], int | None]:
    """The features for a native function's inputs but those `given`, and any fixed batch size."""
    names, descriptions, batch_size = _records.describe_feed(function, given)
    features = {
        decode_name(name): _from_native(name, *description)
        for name, description in zip(names, descriptions, strict=True)
    }
    return features, batch_size
