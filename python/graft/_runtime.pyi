from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Ports: TypeAlias = list[tuple[str, str, tuple[int | None, ...]]]

def list_devices() -> list[tuple[Any, ...]]:
    """The fields of each graft.Device."""

def save(path: bytes, contents: bytes, /) -> None:
    """Writes a file whole or not at all."""

class KeptResult:
    def shape(self) -> tuple[int, ...]: ...
    def read(self, array: NDArray[Any], /) -> None:
        """`array` must be contiguous, with the result's dtype and shape."""

class Module:
    given_threads: int
    given_device: int | None
    def __init__(self, source: bytes, is_path: bool, threads: int, device: int | None) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview:
        """The contents of the module's file."""
    def open_device(self) -> str: ...
    def describe(self) -> list[tuple[str, _Ports, _Ports]]:
        """Each function's name, inputs and outputs."""
    def save(self, path: bytes, /) -> None: ...
    def seed(self, seed: int, /) -> None: ...
    def variables(self) -> _Ports: ...
    def reset_variables(self) -> None: ...
    def statistics(self) -> tuple[int, ...]: ...
    def threads(self) -> int: ...
    def target(self) -> Literal["cpu", "vulkan"]: ...

class Function:
    def __init__(
        self,
        module: Module,
        index: int,
        input_dtypes: tuple[np.dtype[Any], ...],
        output_dtypes: tuple[np.dtype[Any], ...],
        convert: Callable[[int, object], NDArray[Any] | KeptResult],
        /,
    ) -> None:
        """`convert` is given each input, and its position, that cannot be borrowed as it is."""
    def handle(self) -> object:
        """A capsule of the GraftFunction."""
    def find_input(self, name: str, /) -> int: ...
    def call(self, arguments: tuple[object, ...], /) -> Any: ...
    def call_and_keep(self, arguments: tuple[object, ...], /) -> tuple[KeptResult, ...]: ...
