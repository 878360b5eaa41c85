"""Loaded modules and their functions."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

from graft import _runtime
from graft._device import Device, DeviceArray
from graft._error import Error, Origins, add_origin
from graft._port import Port, convert, dtype_from_name

if TYPE_CHECKING:
    from graft.records import Feature


@dataclass(frozen=True)
class Statistics:
    """What one call did. graft/runtime.h defines each count."""

    __module__ = "graft"

    allocations: int
    system_allocations: int
    parallel_kernels: int
    dispatches: int
    submissions: int
    host_waits: int
    uploaded_bytes: int
    downloaded_bytes: int
    queue_waits: int
    reused_submissions: int
    barriers: int
    host_kernels: int


def _make_ports(ports: Iterable[tuple[str, str, tuple[int | None, ...]]]) -> tuple[Port, ...]:
    return tuple(Port(name, dtype_from_name(dtype), shape) for name, dtype, shape in ports)


class Function:
    """One function of a module. Many threads may call it at once."""

    __module__ = "graft"

    def __init__(
        self,
        module: _runtime.Module,
        index: int,
        name: str,
        inputs: tuple[Port, ...],
        outputs: tuple[Port, ...],
        origins: Origins,
    ) -> None:
        self._module = module
        self._origins = origins
        self.name = name
        self.inputs = inputs
        self.outputs = outputs
        self._native = _runtime.Function(
            module,
            index,
            tuple(port.dtype for port in inputs),
            tuple(port.dtype for port in outputs),
            lambda position, value: (
                value._native
                if isinstance(value, DeviceArray)
                else convert(inputs[position], value)
            ),
        )

    def __call__(self, /, *inputs: object, **named: object) -> Any:
        """Returns a NumPy array, or a tuple of them if there are several outputs.

        Inputs are NumPy arrays, DLPack tensors, or Python numbers and lists. The keyword `x` names
        the input "x:0". Raises graft.Error if an input does not fit, or if the graph fails.
        """
        try:
            return self._native.call(self._arrange(inputs, named) if named else inputs)
        except Error as error:
            add_origin(error, self._origins)
            raise

    def keep_on_device(self, /, *inputs: object, **named: object) -> Any:
        """Calls the function, but returns graft.DeviceArray, for later calls to use in place."""
        try:
            results = self._native.call_and_keep(self._arrange(inputs, named) if named else inputs)
        except Error as error:
            add_origin(error, self._origins)
            raise
        arrays = tuple(map(DeviceArray, results, (port.dtype for port in self.outputs)))
        return arrays[0] if len(arrays) == 1 else arrays

    def _arrange(self, inputs: tuple[object, ...], named: dict[str, object]) -> tuple[object, ...]:
        values = dict(enumerate(inputs))
        for name, value in named.items():
            position = self._native.find_input(name)
            if position in values:
                raise Error(f"input '{name}' is given twice")
            values[position] = value
        for position, port in enumerate(self.inputs):
            if position not in values:
                raise Error(f"input '{port.name}' is missing")
        return tuple(values[position] for position in range(len(values)))

    @property
    def features(self) -> "dict[str, Feature]":
        """What graft.records must parse for this function. Scalar inputs are left out.

        These are the features that the model parsed from Examples, or else its inputs by name.
        """
        # Not at the top, so that running a module loads no image or compression library.
        from graft.records._features import describe_feed

        return describe_feed(self._native.handle(), [])[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _find_function, (Module(self._module, origins=self._origins), self.name)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, ports)) for ports in (self.inputs, self.outputs))
        return f"<graft.Function {self.name}({inputs}) -> ({outputs})>"


class Module:
    """A compiled model, from graft.compile or graft.load. Calling it calls its only function."""

    __module__ = "graft"

    def __init__(
        self, native: _runtime.Module, report: str = "", origins: Origins = MappingProxyType({})
    ) -> None:
        self._native = native
        self._origins = origins
        #: What graft.compile(..., report=True) found.
        self.report = report
        functions = {
            name: Function(native, index, name, _make_ports(inputs), _make_ports(outputs), origins)
            for index, (name, inputs, outputs) in enumerate(native.describe())
        }
        self.functions: Mapping[str, Function] = MappingProxyType(functions)
        self._only = next(iter(functions.values())) if len(functions) == 1 else None

    def __call__(self, /, *inputs: object, **named: object) -> Any:
        """See Function.__call__."""
        if self._only is None or named:
            return self._function()(*inputs, **named)
        try:
            return self._only._native.call(inputs)
        except Error as error:
            add_origin(error, self._only._origins)
            raise

    def keep_on_device(self, /, *inputs: object, **named: object) -> Any:
        """See Function.keep_on_device."""
        return self._function().keep_on_device(*inputs, **named)

    def _function(self) -> Function:
        if self._only is None:
            raise Error(f"the module has {list(self.functions)}; choose with .functions[name]")
        return self._only

    @property
    def inputs(self) -> tuple[Port, ...]:
        return self._function().inputs

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self._function().outputs

    @property
    def features(self) -> "dict[str, Feature]":
        return self._function().features

    @property
    def variables(self) -> tuple[Port, ...]:
        """The variables that last from one call to the next. Those never assigned are constants."""
        return _make_ports(self._native.variables())

    def reset_variables(self) -> None:
        """Gives the variables their saved values again, as loading the module anew would."""
        self._native.reset_variables()

    @property
    def target(self) -> Literal["cpu", "vulkan"]:
        return self._native.target()

    @property
    def threads(self) -> int:
        """The most threads that one call uses."""
        return self._native.threads()

    @property
    def device_name(self) -> str:
        """The Vulkan device's name, or "cpu". Opens the device, as the first call does."""
        return self._native.open_device()

    @property
    def statistics(self) -> Statistics:
        """Of the call that ended last, on any thread."""
        return Statistics(*self._native.statistics())

    def seed(self, seed: int) -> None:
        """Restarts the graph's random ops, so that the same calls draw the same numbers.

        Ops that the graph gives a seed keep it, and the rest take this one.
        """
        if not 0 <= seed < 2**64:
            raise Error(f"the seed must be in [0, 2**64), not {seed}")
        self._native.seed(seed)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file for graft.load, graft-run or the C API, whole or not at all.

        It holds the variables as they were compiled, whatever calls have assigned since.
        """
        self._native.save(encode(path))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is as `save` and `load` would give, with any threads and device that were set."""
        native = self._native
        loading = (bytes(memoryview(native)), native.given_threads or None, native.given_device)
        return _restore_module, (*loading, self.report, dict(self._origins))

    def __repr__(self) -> str:
        return f"<graft.Module for {self.target}: {', '.join(map(repr, self.functions.values()))}>"


def _restore_module(
    contents: bytes, threads: int | None, device: int | None, report: str, origins: Origins
) -> Module:
    return Module(load_native(contents, threads, device), report, origins)


def _find_function(module: Module, name: str) -> Function:
    return module.functions[name]


def load(
    source: str | os.PathLike[str] | bytes,
    *,
    threads: int | None = None,
    device: Device | int | None = None,
) -> Module:
    """Loads a module from a path, or from a file's bytes.

    A module is native code: load only what you would trust as a library.

    Args:
        threads: The most threads that one call uses. By default GRAFT_NUM_THREADS, or else as many
            as the process may run at once.
        device: One of graft.devices(), or its number. By default, the most capable device.
    """
    return Module(load_native(source, threads, device))


def load_native(
    source: str | os.PathLike[str] | bytes, threads: int | None, device: Device | int | None
) -> _runtime.Module:
    if threads is not None and threads < 1:
        raise Error(f"threads must be at least 1, not {threads}")
    if isinstance(device, Device):
        device = device.number
    if device is not None and device < 0:
        raise Error(f"device must be at least 0, not {device}")
    if isinstance(source, bytes):
        return _runtime.Module(source, is_path=False, threads=threads or 0, device=device)
    return _runtime.Module(encode(source), is_path=True, threads=threads or 0, device=device)


def encode(text: str | os.PathLike[str]) -> bytes:
    """Returns a path or a flag as a C string."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"{text!r} holds a null character")
    return encoded
