def compile(path: bytes, flags: tuple[bytes, ...], /) -> tuple[bytes, str, str]:
    """Returns the module, the report and any warnings."""
