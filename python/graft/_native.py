"""The compiler's library, which is loaded when it is first needed."""

import ctypes
import functools
import importlib
import os
import sys
import threading
from typing import Any

_DLOPEN_FLAGS_LOCK = threading.Lock()


@functools.cache
def load_compiler() -> Any:
    """Loads the compiler, which running a module never needs, apart from TensorFlow.

    The two use different versions of protobuf's library, and crash if either finds the other's.
    """
    mode = os.RTLD_LOCAL
    # Deep binding bypasses a preloaded allocator, so it is used only when it has to be.
    if hasattr(ctypes.CDLL(None), "_ZN6google8protobuf23ShutdownProtobufLibraryEv"):
        mode |= os.RTLD_DEEPBIND
    with _DLOPEN_FLAGS_LOCK:
        flags = sys.getdlopenflags()
        sys.setdlopenflags(os.RTLD_NOW | mode)
        try:
            return importlib.import_module("graft._compiler")
        finally:
            sys.setdlopenflags(flags)


def call(function: str, *arguments: object) -> Any:
    """Calls a function of lib/Compiler/Driver/Bridge. Raises ValueError with its diagnostics."""
    return load_compiler().call(function, *arguments)
