"""Makes records without Graft: with TensorFlow, or byte by byte."""

import struct
import subprocess
from pathlib import Path

import numpy as np
import tensorflow as tf

import graft
from graft import records

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "build/bin"
HEADER_BYTES, FRAMING_BYTES = 12, 16


def write(path, payloads, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for payload in payloads:
            writer.write(payload)
    return Path(path)


def read_with_tensorflow(path, compression=""):
    return list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator())


def read(patterns, **options):
    return [record.data for record in records.read(patterns, **options)]


def read_to_fault(reader):
    """Returns the items before the error, and the error."""
    items = []
    try:
        for item in reader:
            items.append(item)
    except records.RecordError as error:
        return items, error
    return items, None


def find_offsets(payloads):
    """Where each record starts, and where the last ends."""
    return np.cumsum([0, *(len(payload) + FRAMING_BYTES for payload in payloads)]).tolist()


def make_header(length):
    """A sound header, whatever follows it."""
    crc = 0xFFFFFFFF
    for byte in struct.pack("<Q", length):
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<QI", length, ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def flip(path, position, bits=1):
    contents = bytearray(Path(path).read_bytes())
    contents[position] ^= bits
    Path(path).write_bytes(contents)


def make_feature(values):
    """None has no kind. An empty list needs a dtype, so it is given as an array."""
    if values is None:
        return {}
    array = np.ravel(np.array(values, object) if isinstance(values, bytes) else values)
    if array.dtype.kind in "OS":
        return {"bytes_list": {"value": values if isinstance(values, list) else array}}
    return {"float_list" if array.dtype.kind == "f" else "int64_list": {"value": array.tolist()}}


def _make_features(features):
    return {"feature": {key: make_feature(values) for key, values in features.items()}}


def _serialize(message):
    """Protobuf otherwise orders a map differently in each process."""
    return message.SerializeToString(deterministic=True)


def example(**features):
    return _serialize(tf.train.Example(features=_make_features(features)))


def sequence_example(context, **lists):
    steps = {key: {"feature": list(map(make_feature, steps))} for key, steps in lists.items()}
    return _serialize(
        tf.train.SequenceExample(
            context=_make_features(context), feature_lists={"feature_list": steps}
        )
    )


def field(number, *parts):
    """A length-delimited field of less than 128 bytes."""
    return bytes([number << 3 | 2, sum(map(len, parts))]) + b"".join(parts)


def assert_same(actual, expected):
    """`expected` is what TensorFlow parsed."""
    if isinstance(expected, tf.SparseTensor | tf.RaggedTensor):
        for part, array in actual._asdict().items():
            assert_same(array, getattr(expected, part))
    else:
        np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


def save_model(function, **specs):
    model = tf.Module()
    named = {name: tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs.items()}
    signature = tf.function(function, autograph=False).get_concrete_function(**named)
    tf.saved_model.save(model, "saved_model", signature)
    return "saved_model"


def compile_graph(function, path, **specs):
    """`function` takes placeholders, and returns its outputs by name."""
    with tf.Graph().as_default() as graph:
        placeholder = tf.compat.v1.placeholder
        results = function(**{n: placeholder(s.dtype, s.shape, n) for n, s in specs.items()})
        for name, result in results.items():
            tf.identity(result, name)
    Path(path).with_suffix(".pb").write_bytes(graph.as_graph_def().SerializeToString())
    module = graft.compile(Path(path).with_suffix(".pb"), outputs=list(results))
    module.save(path)
    return module


def run_tool(tool, *arguments, status=0):
    done = subprocess.run([TOOLS / tool, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done
