"""Graft and its peers. Each `engine_*` turns a frozen graph into a function of NumPy arrays."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from turns import Array, Call

IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
]


def read_graph(path: str, threads: int) -> tuple[Any, Any]:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    return tf, tf.compat.v1.GraphDef.FromString(Path(path).read_bytes())


def as_function(tf: Any, graph: Any, inputs: list[str], outputs: list[str]) -> Any:
    return tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph, name=""), []).prune(
        inputs, outputs
    )


def engine_tf(path: str, inputs: list[str], outputs: list[str], threads: int) -> Call:
    tf, graph = read_graph(path, threads)
    function = as_function(tf, graph, inputs, outputs)
    return lambda *arrays: [t.numpy() for t in function(*map(tf.constant, arrays))]


def engine_xla(path: str, inputs: list[str], outputs: list[str], threads: int) -> Call:
    tf, graph = read_graph(path, threads)
    function = as_function(tf, graph, inputs, outputs)
    compiled = tf.function(lambda *tensors: function(*tensors), jit_compile=True)
    return lambda *arrays: [t.numpy() for t in compiled(*map(tf.constant, arrays))]


def engine_tflite(path: str, inputs: list[str], outputs: list[str], threads: int) -> Call:
    tf, graph = read_graph(path, threads)
    function = as_function(tf, graph, inputs, outputs)
    named = tf.function(lambda *tensors: {f"y{i}": y for i, y in enumerate(function(*tensors))})
    specs = [tf.TensorSpec(t.shape, t.dtype, f"x{i}") for i, t in enumerate(function.inputs)]
    saved = str(Path(path).with_name("saved_model"))
    tf.saved_model.save(tf.Module(), saved, named.get_concrete_function(*specs))
    model = tf.lite.TFLiteConverter.from_saved_model(saved).convert()
    runners = {}  # one interpreter per input shape, so that no timed call resizes

    def call(*arrays: Array) -> list[Array]:
        key = tuple(a.shape for a in arrays)
        if key not in runners:
            runners[key] = tf.lite.Interpreter(
                model_content=model, num_threads=threads
            ).get_signature_runner()
        result = runners[key](**{f"x{i}": a for i, a in enumerate(arrays)})
        return [result[f"y{i}"] for i in range(len(outputs))]

    return call


def convert_to_onnx(graph: Any, inputs: list[str], outputs: list[str]) -> bytes:
    import tf2onnx

    model, _ = tf2onnx.convert.from_graph_def(
        graph, input_names=inputs, output_names=outputs, opset=18
    )
    return bytes(model.SerializeToString())


def engine_ort(path: str, inputs: list[str], outputs: list[str], threads: int) -> Call:
    import onnxruntime

    model = convert_to_onnx(read_graph(path, threads)[1], inputs, outputs)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return lambda *arrays: session.run(outputs, dict(zip(inputs, arrays, strict=True)))


def export_stablehlo(function: Any) -> Callable[..., str]:
    """IREE has no GraphDef importer, so it gets what XLA would compile for the given arrays."""
    import tensorflow as tf

    traced = tf.function(lambda *tensors: function(*tensors), jit_compile=True)
    return lambda *arrays: traced.experimental_get_compiler_ir(*map(tf.constant, arrays))(
        "stablehlo"
    )


def engine_iree(path: str, inputs: list[str], outputs: list[str], threads: int) -> Call:
    import iree.compiler
    import iree.runtime

    export = export_stablehlo(as_function(*read_graph(path, threads), inputs, outputs))
    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    entries = {}  # one module per input shape, as XLA has

    def call(*arrays: Array) -> list[Array]:
        key = tuple(a.shape for a in arrays)
        if key not in entries:
            binary = iree.compiler.compile_str(
                export(*arrays), input_type="stablehlo", extra_args=IREE_FLAGS
            )
            entries[key] = iree.runtime.load_vm_flatbuffer(binary, driver="local-task").main
        results = entries[key](*arrays)
        return [y.to_host() for y in (results if len(outputs) > 1 else [results])]

    return call


def engine_graft(
    path: str,
    inputs: list[str],
    outputs: list[str],
    threads: int,
    target: Literal["cpu", "vulkan"] = "cpu",
) -> Call:
    os.environ["GRAFT_NUM_THREADS"] = str(threads)
    import graft

    module = graft.compile(path, inputs=inputs, outputs=outputs, target=target)
    return lambda *arrays: module(*arrays) if len(outputs) > 1 else [module(*arrays)]


def engine_graft_vulkan(path: str, inputs: list[str], outputs: list[str], threads: int) -> Call:
    return engine_graft(path, inputs, outputs, threads, target="vulkan")
