import os

from graft._error import Error
from graft.records._values import decode_name


class RecordError(Error):
    """A record is damaged, or does not have the features that were asked for."""

    #: None for a record that was given in memory.
    file: str | None = None
    #: Counts from 0, in its file or among the records that were given.
    record: int = 0
    #: Of the record's first byte, after decompression.
    offset: int | None = None
    feature: str | None = None


def make_error(
    message: str, file: bytes, record: int, offset: int, feature: bytes | None
) -> RecordError:
    """The native library calls this."""
    error = RecordError(message)
    error.record = record
    if file:
        error.file, error.offset = os.fsdecode(file), offset
    if feature is not None:
        error.feature = decode_name(feature)
    return error
