"""From a model's file to a loaded module."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from graft._device import Device
from graft._error import Error, add_origin
from graft._graph import Element, Elements, Graph, list_elements, name_element
from graft._module import Module, encode, load_native
from graft._native import load_compiler
from graft._scopes import warn_caller
from graft._tensor import Tensor

_SWITCHES = ("narrow_int64", "check_numerics", "report")


def compile(
    model: str | os.PathLike[str] | Graph,
    *,
    inputs: str | Tensor | Sequence[str | Tensor] | None = None,
    outputs: Elements | None = None,
    signature: str | Sequence[str] | None = None,
    tags: str | Sequence[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    target: Literal["cpu", "vulkan"] = "cpu",
    vulkan_profile: Literal["default", "minimal"] = "default",
    input_shapes: Mapping[Any, str | Sequence[int | None]] | None = None,
    grad: str | Tensor | Sequence[str | Tensor] | None = None,
    grad_memory: Literal["linear", "sqrt"] = "linear",
    floatx: DTypeLike | None = None,
    floatx_exempt: str | None = None,
    narrow_int64: bool = False,
    check_numerics: bool = False,
    cpu: str | None = None,
    max_host_elements: int | None = None,
    sanitize: Literal["address"] | None = None,
    report: bool = False,
    threads: int | None = None,
    device: Device | int | None = None,
) -> Module:
    """Compiles a model and loads it. Raises graft.Error with the compiler's diagnostics.

    Args:
        model: A SavedModel's folder, a GraphDef (.pb, .pbtxt), a MetaGraph (.meta), Graft's own
            IR (.mlir, .mlirbc), or a graft.Graph, which stays as it is.
        inputs: The tensors or signature keys to feed, in order. By default, the signature's, or the
            placeholders that are needed.
        outputs: The tensors or signature keys to return, in order; "^node" or an Operation runs
            for its effect. By default, the signature's, or those that nothing consumes.
        signature: A SavedModel's signature, or several, which become the module's `functions`.
        tags: Those of the SavedModel's graph to compile. By default, "serve".
        checkpoint: Where the variables are saved. By default, beside the model.
        target: Where the module runs.
        vulkan_profile: With "minimal", shaders use 32-bit types alone, and emulate the others.
        input_shapes: Shapes by input or its name, as in {"x": (None, 3)}. None or -1 is any size.
        grad: Tensors, keys or variables. The scalar output is followed by its gradient for each.
        grad_memory: How a gradient's memory grows with a loop's trips. With "sqrt", each trip runs
            twice.
        floatx: The type to store weights and compute in: a name such as "float16", a NumPy dtype,
            or ml_dtypes.bfloat16.
        floatx_exempt: A regular expression. Nodes whose names contain a match keep their type.
        narrow_int64: Whether to compute in int32 what fits, given that the inputs do.
        check_numerics: Whether a call fails at the first node that gives NaN or infinity.
        cpu: The processor to compile for, such as "x86-64-v3". By default, this one.
        max_host_elements: Tensors of at most this many elements are kept in host registers.
        sanitize: With "address", the CPU code checks its loads and stores. The process must have
            AddressSanitizer.
        report: Whether to describe the kernels, in the module's `report`.
        threads: As for graft.load.
        device: As for graft.load.
    """
    contents, findings = _run_compiler(
        model,
        inputs=inputs,
        outputs=outputs,
        signature=signature,
        tags=tags,
        checkpoint=checkpoint,
        input_shapes=input_shapes,
        grad=grad,
        grad_memory=grad_memory,
        floatx=floatx,
        floatx_exempt=floatx_exempt,
        narrow_int64=narrow_int64,
        check_numerics=check_numerics,
        target=target,
        vulkan_profile=vulkan_profile,
        cpu=cpu,
        max_host_elements=max_host_elements,
        sanitize=sanitize,
        report=report,
    )
    origins = dict(model._origins) if isinstance(model, Graph) else {}
    return Module(load_native(contents, threads, device), findings, origins)


def convert(
    model: str | os.PathLike[str] | Graph,
    *,
    inputs: str | Tensor | Sequence[str | Tensor] | None = None,
    outputs: Elements | None = None,
    signature: str | Sequence[str] | None = None,
    tags: str | Sequence[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    input_shapes: Mapping[Any, str | Sequence[int | None]] | None = None,
    grad: str | Tensor | Sequence[str | Tensor] | None = None,
    grad_memory: Literal["linear", "sqrt"] = "linear",
    floatx: DTypeLike | None = None,
    floatx_exempt: str | None = None,
    narrow_int64: bool = False,
    check_numerics: bool = False,
) -> Graph:
    """What graft.compile would compile, as a graph that TensorFlow can run. Raises graft.Error.

    It is cut, simplified, differentiated and converted as the arguments say, which are those of
    graft.compile. Its inputs and outputs keep their names.
    """
    contents, _ = _run_compiler(
        model,
        inputs=inputs,
        outputs=outputs,
        signature=signature,
        tags=tags,
        checkpoint=checkpoint,
        input_shapes=input_shapes,
        grad=grad,
        grad_memory=grad_memory,
        floatx=floatx,
        floatx_exempt=floatx_exempt,
        narrow_int64=narrow_int64,
        check_numerics=check_numerics,
        emit="graphdef",
    )
    return Graph.load(contents)


def _list_flags(model: object, **options: Any) -> list[str]:
    shapes = options.pop("input_shapes") or {}
    for name in ("inputs", "outputs", "grad"):
        options[name] = _join(_name_all(model, options[name]))
    for name in ("signature", "tags"):
        options[name] = _join(options[name])
    options["checkpoint"] = options["checkpoint"] and os.fspath(options["checkpoint"])
    if options["floatx"] is not None:
        options["floatx"] = _name_dtype(options["floatx"])
    flags = [f"--input-shape={_name(model, name)}={_spell(each)}" for name, each in shapes.items()]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if name in _SWITCHES:
            flags += [flag] if value else []
        elif value is not None:
            flags.append(f"{flag}={value}")
    return flags


def _run_compiler(model: str | os.PathLike[str] | Graph, **options: Any) -> tuple[bytes, str]:
    """Gives the compiler's output and its report."""
    if not isinstance(model, str | os.PathLike | Graph):
        raise TypeError(
            f"the model must be a path or a graft.Graph, not {type(model).__name__}; "
            "graft.Graph.load makes one of a GraphDef or its bytes"
        )
    encoded = tuple(map(encode, _list_flags(model, **options)))
    if not isinstance(model, Graph):
        contents, findings, warned = load_compiler().compile(encode(model), encoded)
    elif options["tags"] or options["checkpoint"]:
        raise Error("a graph has its variables already; give tags and checkpoint to Graph.load")
    else:
        contents, findings, warned = _compile_graph(model, encoded)
    if warned:
        warn_caller(warned.removeprefix("warning: "))
    return contents, findings


def _compile_graph(graph: Graph, flags: tuple[bytes, ...]) -> Any:
    """The compiler gets a copy, so it can run while other threads use graphs."""
    bytecode = graph._write("mlirbc")
    try:
        return load_compiler().call_unlocked("compile", bytecode, flags)
    except ValueError as error:
        failure = Error(str(error))
    add_origin(failure, graph._origins)
    raise failure


def _name(model: object, element: Element) -> str:
    if not isinstance(element, str) and element.graph is not model:
        raise Error(f"'{element.name}' is not in the graph that is being compiled")
    return name_element(element)


def _name_all(model: object, elements: Elements | None) -> list[str]:
    return [] if elements is None else [_name(model, each) for each in list_elements(elements)]


def _join(names: str | Sequence[str] | None) -> str | None:
    if names is None or isinstance(names, str):
        return names
    return ",".join(names) or None


def _name_dtype(dtype: DTypeLike) -> str:
    if isinstance(dtype, str):
        return dtype
    try:
        return np.dtype(dtype).name
    except TypeError:
        raise Error(f"{dtype!r} is not float16, bfloat16, float32 or float64") from None


def _spell(shape: str | Sequence[int | None]) -> str:
    if isinstance(shape, str):
        return shape
    return "x".join("?" if size in (None, -1) else str(size) for size in shape) or "scalar"
