def compile(path: bytes, flags: tuple[bytes, ...], /) -> tuple[bytes, str]:
    """Returns the module and the report."""
