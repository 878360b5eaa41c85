"""Writing files."""

import os
import uuid
from pathlib import Path

from graft._error import Error


def replace_file(path: str | os.PathLike[str], contents: bytes | memoryview) -> None:
    """Writes a file whole or not at all."""
    # Modules and checkpoints are mapped, so a file is replaced and never overwritten.
    destination = Path(path).resolve()
    draft = destination.parent / f".graft-{uuid.uuid4().hex}"
    try:
        if destination.exists() and not destination.is_file():
            raise Error(f"cannot write '{path}': it is not a regular file")
        try:
            draft.write_bytes(contents)
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write '{path}': {error.strerror}") from error
