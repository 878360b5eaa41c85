class Error(Exception):
    """A model did not compile, a module did not load, or a call failed."""

    __module__ = "graft"
