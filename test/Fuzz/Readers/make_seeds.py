"""Writes the files that the fuzzers start from, below the given folder."""

import io
import itertools
import platform
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[3]
v1 = tf.compat.v1


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(value)) + value


def graphdef() -> Iterator[bytes]:
    for path in [*ROOT.glob("examples/*.pbtxt"), *ROOT.glob("test/TensorFlow/Import/*.pbtxt")]:
        yield path.read_bytes()
    yield (ROOT / "examples/halve.pbtxt").read_text().encode("utf-16")

    def constants() -> None:
        for dtype in ("bool", "int8", "uint64", "float16", "float64", "complex64", "str"):
            tf.constant(np.arange(3).astype(dtype))
            tf.constant(np.ones((), dtype), shape=(2, 3))

    def loop() -> None:
        x = v1.placeholder(tf.float32, (None, 2))
        tf.while_loop(lambda x: tf.size(x) < 9, lambda x: [tf.concat(tf.split(x, 2), 0)], [x])

    for build, functional in [(constants, True), (loop, True), (loop, False)]:
        (v1.enable_control_flow_v2 if functional else v1.disable_control_flow_v2)()
        with tf.Graph().as_default() as graph:
            build()
        yield graph.as_graph_def().SerializeToString()
    v1.enable_control_flow_v2()


def pack_checkpoint(prefix: Path) -> bytes:
    """Returns the fields of a ModelFiles for a checkpoint whose index has one block."""
    index = io.BytesIO(Path(f"{prefix}.index").read_bytes())

    def number() -> int:
        byte = index.read(1)[0]
        return byte if byte < 128 else byte - 128 + (number() << 7)

    packed, key = b"", b""
    # The offsets that follow the entries start with 0, which reads as an empty entry.
    while any(sizes := [number() for _ in range(3)]):
        key = key[: sizes[0]] + index.read(sizes[1])
        packed += field(1, key) + field(2, index.read(sizes[2]))
    return packed + field(3, Path(f"{prefix}.data-00000-of-00001").read_bytes())


def saved_model() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as temporary:
        first, second = Path(temporary, "1"), Path(temporary, "2")
        with tf.Graph().as_default(), v1.Session() as session:
            halves = v1.fixed_size_partitioner(2)
            y = tf.identity(v1.get_variable("w", (4, 2), partitioner=halves))
            session.run(v1.global_variables_initializer())
            x = v1.sparse_placeholder(tf.float32)
            v1.saved_model.simple_save(session, str(first), {"x": x}, {"y": y})

        module = tf.Module()
        module.count = tf.Variable([1, 2])
        step = tf.function(lambda x: module.count.assign_add(x))
        tf.saved_model.save(module, second, step.get_concrete_function(tf.TensorSpec(2, tf.int32)))
        for folder in (first, second):
            model = field(6, (folder / "saved_model.pb").read_bytes())
            yield pack_checkpoint(folder / "variables/variables") + model


def checkpoint() -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder, "saved")
        tf.raw_ops.SaveV2(
            prefix=str(prefix),
            tensor_names=["flags", "halves", "halves", "scalar"],
            shape_and_slices=["", "4 3 0,2:-", "4 3 2,2:-", ""],
            tensors=[[True, False], tf.ones((2, 3)), tf.zeros((2, 3)), np.int64(7)],
        )
        yield pack_checkpoint(prefix)
        tf.train.Checkpoint(w=tf.Variable([1.0, 2.0], name="w")).write(str(prefix))
        yield pack_checkpoint(prefix)
        yield field(5, Path(f"{prefix}.index").read_bytes())
    block = b"\0\1\2a\x08\1" + bytes(4)
    snappy = varint(len(block)) + bytes([len(block) - 1 << 2]) + block
    yield field(4, block + b"\0") + field(4, snappy + b"\1")


def npy() -> Iterator[bytes]:
    for dtype, order, version in itertools.product(("?", ">i4", "<c8"), "CF", (1, 2)):
        file = io.BytesIO()
        array = np.arange(6).reshape(1, 2, 3).astype(dtype, order=order)
        np.lib.format.write_array(file, array, (version, 0))
        yield file.getvalue()


def tfrecord() -> Iterator[bytes]:
    with tempfile.NamedTemporaryFile() as file:
        for compression in ("", "GZIP", "ZLIB"):
            with tf.io.TFRecordWriter(file.name, compression) as writer:
                for payload in (b"", b"abc", bytes(range(256)) * 2):
                    writer.write(payload)
            yield Path(file.name).read_bytes()


def example() -> Iterator[bytes]:
    pixels = np.arange(60, dtype=np.uint8).reshape(4, 5, 3)
    # The numbers of the types in records/Parser.h, each with its list.
    lists = [
        (0, {"bytes_list": {"value": [b"a", b""]}}),
        (5, {"int64_list": {"value": [*range(10), 300, -1]}}),
        (10, {"float_list": {"value": [0.5, 2]}}),
    ]
    for (element, values), layout in itertools.product(lists, (0, 1, 2, 3, 4, 6, 7)):
        record = tf.train.SequenceExample(
            context={"feature": {"x": values}},
            feature_lists={"feature_list": {"x": {"feature": [values] * 2}}},
        )
        size, length = 2 * (layout in (0, 1, 6)), 8 * (layout == 4)
        description = bytes([layout, element, size, length, 1]) + b"x"
        yield field(1, record.SerializeToString()) * 2 + field(2, description)
    for encode in (tf.io.encode_png, tf.io.encode_jpeg):
        values = {"bytes_list": {"value": [encode(pixels).numpy()]}}
        record = tf.train.Example(features={"feature": {"x": values}})
        yield field(1, record.SerializeToString()) + field(2, bytes([5, 6, 3, 0, 4]) + b"x")


def module() -> Iterator[bytes]:
    """The fuzzer fills in the checksums, and loads no code, so a header will nearly do."""
    machine = f"{platform.machine()},avx,neon".encode()
    places = (128, len(machine), 0, 192, 8, 0, 256, 8, 0)
    header = b"\x89GRAFT\r\n" + struct.pack("<II11Q", 1, 0, 264, *places, 0)
    yield (header.ljust(128, b"\0") + machine).ljust(264, b"\0")


def main() -> None:
    for make in (graphdef, saved_model, checkpoint, npy, tfrecord, example, module):
        folder = Path(sys.argv[1], make.__name__.replace("_", "-"))
        folder.mkdir(parents=True, exist_ok=True)
        for number, contents in enumerate(make()):
            (folder / str(number)).write_bytes(contents)


if __name__ == "__main__":
    main()
