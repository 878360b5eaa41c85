from typing import Any

class Model:
    """A graph and its library."""

def compile(path: bytes, flags: tuple[bytes, ...], /) -> tuple[bytes, str, str]:
    """Returns the module, the report and any warnings."""

def call(function: str, /, *arguments: object) -> Any:
    """Calls a function of lib/Compiler/Driver/Bridge. Raises ValueError if it fails."""

def call_unlocked(function: str, /, *arguments: object) -> Any:
    """The same, while other threads run."""
