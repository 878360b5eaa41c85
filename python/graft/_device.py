"""Vulkan devices, and the arrays that stay on them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graft import _runtime
from graft._error import Error


@dataclass(frozen=True)
class Device:
    """A Vulkan device. Pass it, or its number, to graft.load or graft.compile as `device`."""

    __module__ = "graft"

    number: int
    name: str
    kind: Literal["discrete", "integrated", "virtual", "software", "other"]
    memory_bytes: int
    #: Whether it has Vulkan 1.2 and a compute queue.
    is_usable: bool
    #: Whether modules run on it unless they are told otherwise.
    is_default: bool


def devices() -> tuple[Device, ...]:
    """Loads Vulkan and lists its devices. Without a driver, there are none."""
    try:
        return tuple(Device(*fields) for fields in _runtime.list_devices())
    except Error:
        return ()


class DeviceArray:
    """A result of `keep_on_device`, which never changes. Any module takes it as an input."""

    __module__ = "graft"

    def __init__(self, native: _runtime.KeptResult, dtype: np.dtype[Any]) -> None:
        self._native = native
        self._dtype = dtype

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._native.shape()

    def numpy(self) -> NDArray[Any]:
        """Copies the elements to a new array, as np.asarray does too."""
        array = np.empty(self.shape, self._dtype)
        self._native.read(array)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("NumPy cannot see a graft.DeviceArray without copying it")
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<graft.DeviceArray {self._dtype}{list(self.shape)}>"
