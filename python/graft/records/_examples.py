"""Single Examples and images."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graft import _records
from graft._error import Error
from graft.records._values import (
    Values,
    decode_name,
    encode_name,
    to_bytes,
    to_count,
    to_values,
)


def encode_example(
    features: Mapping[str, Any], feature_lists: Mapping[str, Iterable[Any]] | None = None
) -> bytes:
    """Serializes an Example, or a SequenceExample if `feature_lists` gives each list's steps.

    A value is a number, bytes, text, or an array or list of them, which is flattened. Integers and
    booleans are stored as int64, and floats as float32. None and [] give a feature of no kind.
    """
    lists = {}
    for name, steps in (feature_lists or {}).items():
        if isinstance(steps, str | bytes) or not isinstance(steps, Iterable):
            raise Error(f"feature list '{name}' must be a list of steps, not {steps!r:.60}")
        lists[encode_name(name)] = [to_values(step, f"feature list '{name}'") for step in steps]
    context = {
        encode_name(name): to_values(value, f"feature '{name}'") for name, value in features.items()
    }
    return _records.encode_example(context, lists)


def decode_sequence_example(record: bytes) -> tuple[dict[str, Values], dict[str, list[Values]]]:
    """Returns the context, and each feature list's steps, as decode_example would."""
    features, lists = _records.decode_example(to_bytes(record, "a record"))
    return (
        {decode_name(name): values for name, values in features.items()},
        {decode_name(name): steps for name, steps in lists.items()},
    )


def decode_example(record: bytes) -> dict[str, Values]:
    """Returns every feature, as an int64 or float32 array, a list of bytes, or None for no kind."""
    return decode_sequence_example(record)[0]


def split_example_list(record: bytes) -> tuple[list[bytes], bytes]:
    """Returns the items and the context of an ExampleListWithContext, as serialized Examples."""
    return _records.split_example_list(to_bytes(record, "a record"))


def decode_image(
    encoded: bytes,
    channels: int | None = None,
    *,
    max_record_bytes: int = _records.DEFAULT_MAX_RECORD_BYTES,
) -> NDArray[np.uint8]:
    """Decodes a PNG or a JPEG to [height, width, channels]. By default it keeps its channels."""
    return _records.decode_image(
        to_bytes(encoded, "an image"),
        0 if channels is None else to_count(channels, "channels", 1, 4),
        to_count(max_record_bytes, "max_record_bytes", 0),
    )
