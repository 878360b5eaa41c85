"""Writing files."""

import os
import threading
import warnings
from collections.abc import Mapping
from typing import Any, Literal, Self

from graft import _records
from graft._error import Error
from graft._module import encode
from graft.records._examples import encode_example
from graft.records._values import to_bytes


class Writer:
    """Writes a TFRecord file, which appears whole when the writer closes, or not at all.

    A `with` block closes it, or discards it if the block raises. By default a name that ends in
    ".gz" gets GZIP, and one that ends in ".zlib" or ".zz" gets ZLIB.
    """

    _native: _records.Writer | None = None

    def __init__(
        self,
        path: str | os.PathLike[str],
        compression: Literal["none", "gzip", "zlib"] | None = None,
    ) -> None:
        chosen = _records.Compression.__members__.get(str(compression).lower() or "none")
        if chosen is None:
            raise Error(f"compression must be 'none', 'gzip' or 'zlib', not {compression!r:.60}")
        self._path = path
        self._lock = threading.Lock()
        self._native = _records.Writer(encode(path), None if compression is None else chosen)

    def write(self, record: bytes | Mapping[str, Any]) -> None:
        """Adds any bytes, or features as encode_example takes them."""
        encoded = encode_example(record) if isinstance(record, Mapping) else record
        payload = to_bytes(encoded, "a record")
        with self._lock:
            if self._native is None:
                raise Error(f"cannot write '{self._path}': the writer is closed")
            self._native.write(payload)

    def close(self) -> None:
        """Makes the file appear, in place of any that had its name."""
        if native := self._release():
            native.commit()

    def discard(self) -> None:
        """Closes the writer, and leaves the path as it was."""
        self._release()

    def _release(self) -> _records.Writer | None:
        with self._lock:
            native, self._native = self._native, None
        return native

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None:
            self.close()
        else:
            self.discard()

    def __del__(self) -> None:
        if self._native is not None:
            message = f"'{self._path}' was not written, since its writer was never closed"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
