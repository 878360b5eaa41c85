import enum
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: A Feature: of no kind, of bytes, or a contiguous array of float32 or int64.
_Values: TypeAlias = list[bytes] | NDArray[Any] | None
#: For each feature, the arrays that its layout lists.
_Columns: TypeAlias = list[list[NDArray[Any]]]

DEFAULT_MAX_RECORD_BYTES: int

class Parser:
    def __init__(self, features: list[dict[str, Any]], max_image_bytes: int, /) -> None: ...
    def parse(self, records: tuple[bytes, ...], /) -> _Columns: ...

class LoaderOptions:
    batch_size: int
    drop_remainder: bool
    max_batch_bytes: int
    epochs: int | None
    shuffle: int
    seed: int
    shard_index: int
    shard_count: int
    readers: int
    threads: int
    skip_damaged: bool
    max_record_bytes: int

class Loader:
    def __init__(
        self, files: list[bytes], parser: Parser | None, options: LoaderOptions
    ) -> None: ...
    def next(self) -> tuple[Any, NDArray[np.int64], int] | None:
        """The columns, or else the payloads; each record's file, number and offset; the epoch."""
    def skipped(self) -> int: ...
    def errors(self) -> list[Any]: ...
    def stop(self) -> None: ...

class Compression(enum.Enum):
    none = 0
    gzip = 1
    zlib = 2

class Writer:
    def __init__(self, path: bytes, compression: Compression | None) -> None: ...
    def write(self, payload: bytes, /) -> None: ...
    def commit(self) -> None: ...

def find_files(patterns: list[bytes], /) -> list[bytes]: ...
def describe_feed(
    function: object, given: list[int], /
) -> tuple[list[bytes], list[tuple[bytes, str, str, list[int], _Values, int, bool]], int | None]:
    """The names; each one's key, layout, dtype, shape, fill, length, allow_missing; batch size."""

def encode_example(
    features: dict[bytes, _Values], lists: dict[bytes, list[_Values]], /
) -> bytes: ...
def decode_example(
    payload: bytes, /
) -> tuple[dict[bytes, _Values], dict[bytes, list[_Values]]]: ...
def decode_image(encoded: bytes, channels: int, max_bytes: int, /) -> NDArray[np.uint8]: ...
def split_example_list(payload: bytes, /) -> tuple[list[bytes], bytes]: ...
