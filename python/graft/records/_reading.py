"""Reading files."""

import os
import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self, TypeAlias, TypedDict, TypeVar, Unpack

from graft import _records
from graft._error import Error
from graft._module import encode
from graft.records._batch import Batch, Key, make_keys
from graft.records._error import RecordError
from graft.records._features import Feature, Schema
from graft.records._values import to_bytes, to_count

Patterns: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
_Item = TypeVar("_Item")

#: How many unparsed records cross from the native library at once, unless they are large.
_RECORDS_AT_ONCE, _BYTES_AT_ONCE = 64, 2**18


class Record(NamedTuple):
    key: Key
    data: bytes


class Options(TypedDict, total=False):
    """What `read` describes."""

    epochs: int | None
    shuffle: int
    seed: int | None
    shard: tuple[int, int]
    readers: int
    threads: int | None
    skip_damaged: bool
    max_record_bytes: int


class Reader(Iterator[_Item]):
    """An iterator over files that threads read ahead in. From `read` or `read_batches`.

    Python's threads may share one, and each item goes to one of them.
    """

    def __init__(
        self, files: list[str], loader: _records.Loader, take: Callable[[], _Item | None]
    ) -> None:
        #: What the patterns matched.
        self.files = tuple(files)
        self._loader = loader
        self._take: Callable[[], _Item | None] = take

    def __next__(self) -> _Item:
        item = self._take()
        if item is None:
            raise StopIteration
        return item

    @property
    def skipped(self) -> int:
        """How many damaged records `skip_damaged` has passed over."""
        return self._loader.skipped()

    @property
    def errors(self) -> list[RecordError]:
        """What was wrong with the first 100 of those."""
        return self._loader.errors()

    def close(self) -> None:
        """Ends the iteration and its threads early, as dropping the reader does."""
        self._take = lambda: None
        self._loader.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def find_files(patterns: Patterns) -> list[str]:
    """Returns each file that the patterns name, once. A pattern that names none is an error.

    A pattern is a path, a glob, whose matches are sorted, or NAME@3 for the three shards from
    NAME-00000-of-00003.
    """
    listed: Any = [patterns] if isinstance(patterns, str | bytes | os.PathLike) else patterns
    return list(map(os.fsdecode, _records.find_files(list(map(encode, listed)))))


def _make_options(
    batch_size: int,
    *,
    epochs: int | None = 1,
    shuffle: int = 0,
    seed: int | None = None,
    shard: tuple[int, int] = (0, 1),
    readers: int = 1,
    threads: int | None = None,
    skip_damaged: bool = False,
    max_record_bytes: int = _records.DEFAULT_MAX_RECORD_BYTES,
) -> _records.LoaderOptions:
    if shuffle is True:
        raise Error("shuffle is the number of records to draw from, as in shuffle=10_000")
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise Error(f"shard must be (index, count), not {shard!r:.60}")
    options = _records.LoaderOptions()
    options.batch_size = to_count(batch_size, "batch_size", 1)
    options.epochs = None if epochs is None else to_count(epochs, "epochs", 1)
    options.shuffle = to_count(shuffle or 0, "shuffle", 0)
    options.seed = secrets.randbits(64) if seed is None else to_count(seed, "seed", 0, 2**64 - 1)
    options.shard_index = to_count(shard[0], "a shard's index", 0)
    options.shard_count = to_count(shard[1], "the count of shards", 1)
    options.readers = to_count(readers, "readers", 1)
    options.threads = 0 if threads is None else to_count(threads, "threads", 1)
    options.skip_damaged = bool(skip_damaged)
    options.max_record_bytes = to_count(max_record_bytes, "max_record_bytes", 0)
    return options


def read(patterns: Patterns, **options: Unpack[Options]) -> Reader[Record]:
    """Iterates over the records of TFRecord files, which may be plain, GZIP or ZLIB.

    Damage gives the records before it, and then raises RecordError.

    Args:
        patterns: As for find_files.
        epochs: How many times to give each record. Default: 1. None repeats without end.
        shuffle: How many records to draw from at random. Above 0, files are shuffled too.
        seed: Fixes the shuffle, which differs from epoch to epoch. Default: a fresh one.
        shard: (index, count), for one of several workers that share the records.
        readers: How many files to read at once, which give a record each in turn. Default: 1.
        threads: The threads that read and parse. They do not change the order.
        skip_damaged: Whether to go on past damaged records, and count them.
        max_record_bytes: A longer record is refused before it is read. Default: 256 MiB.
    """
    native = _make_options(_RECORDS_AT_ONCE, **options)
    native.max_batch_bytes = _BYTES_AT_ONCE
    files = find_files(patterns)
    loader = _records.Loader(list(map(encode, files)), None, native)
    at_hand: deque[Record] = deque()
    lock = threading.Lock()

    def take() -> Record | None:
        with lock:
            if not at_hand and (batch := loader.next()):
                at_hand.extend(map(Record, make_keys(files, batch[1]), batch[0]))
            return at_hand.popleft() if at_hand else None

    return Reader(files, loader, take)


def read_batches(
    patterns: Patterns,
    features: Mapping[str, Feature],
    batch_size: int,
    *,
    drop_remainder: bool = False,
    **options: Unpack[Options],
) -> Reader[Batch]:
    """Iterates over batches of Examples or SequenceExamples, parsed as `features` describes.

    `batch_size` counts records, or rows if a feature is Packed. Each epoch's last batch may be
    short, and `drop_remainder` leaves it out if so. `read` describes the other arguments.
    """
    native = _make_options(batch_size, **options)
    native.drop_remainder = bool(drop_remainder)
    schema = Schema(features, native.max_record_bytes)
    files = find_files(patterns)
    loader = _records.Loader(list(map(encode, files)), schema.parser, native)

    def take() -> Batch | None:
        if (batch := loader.next()) is None:
            return None
        columns, places, epoch = batch
        return Batch(*schema.arrange(columns), len(places), epoch, files, places)

    return Reader(files, loader, take)


def parse(
    records: Iterable[bytes],
    features: Mapping[str, Feature],
    *,
    max_record_bytes: int = _records.DEFAULT_MAX_RECORD_BYTES,
) -> Batch:
    """Parses serialized Examples or SequenceExamples as one batch."""
    if isinstance(records, bytes | str):
        raise Error("records must be a list of serialized Examples; put a single one in a list")
    schema = Schema(features, to_count(max_record_bytes, "max_record_bytes", 0))
    payloads = tuple(to_bytes(record, "a record") for record in records)
    return Batch(*schema.arrange(schema.parser.parse(payloads)), len(payloads))
