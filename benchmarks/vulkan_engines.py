"""Graft, IREE and cuBLAS, run from precompiled files. A call's results last until the next.

Graft is called through its C API, so that a prepared folder serves any version of Python.
"""

import ctypes
import functools
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from turns import Array, Call
from vulkan_folder import Workload, get_runtime


class Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int),
        ("rank", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("data", c_void_p),
    )


class LoadOptions(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("threads", c_size_t), ("device", POINTER(c_size_t)))


class GraftModule:
    def __init__(self, root: Path, path: Path, device: int | None) -> None:
        api = self._api = ctypes.CDLL(str(get_runtime(root)))
        for function in ("module_load_file", "module_find_function", "module_open_device", "call"):
            api_function = getattr(api, "graft_" + function)
            api_function.restype, api_function.errcheck = c_void_p, self._check
        api.graft_error_message.restype = api.graft_dtype_name.restype = c_char_p
        api.graft_function_output_count.restype = c_size_t
        api.graft_result_tensor.restype = POINTER(Tensor)

        options = LoadOptions(ctypes.sizeof(LoadOptions))
        if device is not None:
            options.device = ctypes.pointer(c_size_t(device))
        module, self._function, name = c_void_p(), c_void_p(), c_char_p()
        api.graft_module_load_file(bytes(path), byref(options), byref(module))
        api.graft_module_find_function(module, None, byref(self._function))
        api.graft_module_open_device(module, byref(name))
        self.device_name = (name.value or b"").decode()
        self._results = (c_void_p * api.graft_function_output_count(self._function))()

    def _check(self, error: int | None, *_: object) -> None:
        if error:
            raise RuntimeError(self._api.graft_error_message(c_void_p(error)).decode())

    def _borrow(self, array: Array) -> Tensor:
        dtype = self._api.graft_dtype_from_name(array.dtype.name.encode())
        return Tensor(dtype, array.ndim, (c_int64 * array.ndim)(*array.shape), array.ctypes.data)

    def _view(self, result: int) -> Array:
        tensor = self._api.graft_result_tensor(c_void_p(result)).contents
        shape = tuple(tensor.sizes[: tensor.rank])
        dtype = np.dtype(self._api.graft_dtype_name(tensor.dtype).decode())
        memory = (ctypes.c_byte * (int(np.prod(shape)) * dtype.itemsize)).from_address(tensor.data)
        return np.ndarray(shape, dtype, memoryview(memory))

    def __call__(self, *arrays: Array) -> list[Array]:
        for result in self._results:
            self._api.graft_result_free(c_void_p(result))
        inputs = (Tensor * len(arrays))(*map(self._borrow, arrays))
        counts = c_size_t(len(inputs)), c_size_t(len(self._results))
        self._api.graft_call(self._function, inputs, counts[0], self._results, counts[1], None)
        return [self._view(result) for result in self._results]


def load_iree(workload: Workload, target: str, device_name: str) -> Call:
    import iree.runtime as rt

    driver = rt.get_driver("vulkan")
    found = [d for d in driver.query_available_devices() if d["name"].startswith(device_name)]
    if not found:
        raise RuntimeError(f"IREE does not see {device_name}")
    device = driver.create_device(found[0])
    config = rt.Config(device=device)

    @functools.cache
    def get_staging(position: int, size: int) -> Any:
        return device.allocator.allocate_buffer(
            memory_type=int(rt.MemoryType.HOST_LOCAL | rt.MemoryType.DEVICE_VISIBLE),
            allowed_usage=int(rt.BufferUsage.TRANSFER_TARGET | rt.BufferUsage.MAPPING_SCOPED),
            allocation_size=size,
        )

    def download(position: int, result: Any) -> Any:
        """In place of `to_host`, which fails on a driver that imports only whole pages."""
        source = result._buffer_view.get_buffer()
        staging, done = get_staging(position, source.byte_length()), device.create_semaphore(0)
        start, end = (rt.HalFence.create_at(done, value) for value in (0, 1))
        device.queue_copy(source, staging, wait_semaphores=start, signal_semaphores=end)
        end.wait()
        return staging.map().asarray(result.shape, result.dtype)

    entries = {}

    def call(*arrays: Array) -> list[Array]:
        key = tuple(array.shape for array in arrays)
        if key not in entries:
            path = str(workload.get_iree_module(target, arrays))
            entries[key] = rt.load_vm_module(
                rt.VmModule.mmap(config.vm_instance, path), config
            ).main
        results = entries[key](*arrays)
        results = results if isinstance(results, tuple | list) else [results]
        return [download(position, result) for position, result in enumerate(results)]

    return call


def open_nvidia_library(*names: str) -> Callable[..., None]:
    """A function that calls the first of the libraries that loads, and checks its status."""
    for name in names:
        try:
            library = ctypes.CDLL(name)
            break
        except OSError:
            continue
    else:
        raise ImportError(f"{names[0]} cannot be loaded")

    def invoke(function: str, *arguments: object) -> None:
        if status := getattr(library, function)(*arguments):
            raise RuntimeError(f"{function} gave status {status}")

    return invoke


def open_cublas(device_name: str) -> tuple[Callable[..., None], Callable[..., None], c_int]:
    """CUDA's driver, cuBLAS, and CUDA's number for the device."""
    cuda = open_nvidia_library("libcuda.so.1")
    cublas = open_nvidia_library("libcublas.so", *(f"libcublas.so.{n}" for n in (13, 12, 11)))
    count, device, name = c_int(), c_int(), ctypes.create_string_buffer(256)
    cuda("cuInit", 0)
    cuda("cuDeviceGetCount", byref(count))
    for number in range(count.value):
        cuda("cuDeviceGet", byref(device), number)
        cuda("cuDeviceGetName", name, len(name), device)
        if name.value.decode() == device_name:
            return cuda, cublas, device
    raise RuntimeError(f"CUDA does not see {device_name}")


def load_cublas(size: int, device_name: str) -> Call:
    """The like of a product module. cuBLAS's default mode keeps all of float32's precision."""
    cuda, cublas, device = open_cublas(device_name)
    context, handle = c_void_p(), c_void_p()
    cuda("cuDevicePrimaryCtxRetain", byref(context), device)
    cuda("cuCtxSetCurrent", context)
    cublas("cublasCreate_v2", byref(handle))
    result = np.empty((size, size), np.float32)
    length = c_size_t(result.nbytes)
    buffers = [c_void_p() for _ in range(3)]
    for buffer in buffers:
        cuda("cuMemAlloc_v2", byref(buffer), length)

    def call(x: Array, w: Array, trips: Array) -> list[Array]:
        left, right, product = buffers
        cuda("cuMemcpyHtoD_v2", left, c_void_p(x.ctypes.data), length)
        cuda("cuMemcpyHtoD_v2", right, c_void_p(w.ctypes.data), length)
        one, zero = byref(c_float(1)), byref(c_float(0))
        for _ in range(int(trips)):
            # cuBLAS is column-major, so the operands change places.
            operands = right, size, left, size, zero, product, size
            cublas("cublasSgemm_v2", handle, 0, 0, size, size, size, one, *operands)
            left, product = product, left
        cuda("cuMemcpyDtoH_v2", c_void_p(result.ctypes.data), left, length)
        return [result]

    return call
