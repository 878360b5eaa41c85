"""Models as TensorFlow and Keras save them, and the variables of a loaded module."""

import os
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from oracle import normal, spec, v1
from tensorflow.core.protobuf import saved_model_pb2

import graft

TOOLS = Path(graft.__file__).parents[2] / "bin"


def assert_close(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, strict=True)


def run_tool(name, *arguments):
    return subprocess.run([TOOLS / name, *arguments], capture_output=True, text=True, check=False)


class Tally(tf.Module):
    """Adds up projected rows. Two of its variables have one name."""

    def __init__(self):
        self.weights = tf.Variable(normal(40, 30), name="same")
        self.total = tf.Variable(normal(30), name="same")
        self.calls = tf.Variable(5, dtype=tf.int64)

    @tf.function(input_signature=[spec(None, 40), spec(dtype=np.int32)])
    def add(self, rows, pick):
        self.calls.assign_add(1)
        total = self.total.assign_add(tf.reduce_sum(rows @ self.weights, 0))
        return {"picked": tf.gather(total, pick), "calls": self.calls.read_value()}

    @tf.function(input_signature=[])
    def peek(self):
        return {"total": self.total * 1, "calls": self.calls.read_value()}

    @tf.function(input_signature=[])
    def clear(self):
        self.total.assign(tf.zeros(30))
        return {}


@pytest.fixture(scope="module")
def tally_path(tmp_path_factory):
    path, model = tmp_path_factory.mktemp("tally"), Tally()
    tf.saved_model.save(model, path, {"add": model.add, "peek": model.peek, "clear": model.clear})
    return path


@pytest.fixture
def tally(tally_path, target):
    return graft.compile(tally_path, signature=["add", "peek", "clear"], target=target)


def test_signatures_share_variables(tally):
    model, rows = Tally(), normal(3, 40)
    add, peek, clear = tally.functions.values()
    assert [port.name for port in add.inputs + add.outputs] == ["pick", "rows", "calls", "picked"]
    assert sorted(port.shape for port in tally.variables) == [(), (30,)]
    for _ in range(2):
        want = model.add(rows, 4)
        calls, picked = add(rows=rows, pick=4)
        assert calls == want["calls"]
        assert_close(picked, want["picked"].numpy())
    assert_close(peek()[1], model.total.numpy())
    assert clear() == ()
    assert not peek()[1].any()


def test_loading_and_resetting_start_from_the_saved_values(tally, tmp_path):
    add, peek, _ = tally.functions.values()
    add(0, normal(3, 40))
    tally.save(tmp_path / "tally.graft")
    assert graft.load(tmp_path / "tally.graft").functions["peek"]()[0] == 5
    assert peek()[0] == 6
    tally.reset_variables()
    assert peek()[0] == 5
    np.testing.assert_array_equal(peek()[1], normal(30))


def test_a_failed_call_changes_nothing(tally):
    add, peek, _ = tally.functions.values()
    with pytest.raises(graft.Error, match="index 30"):
        add(30, normal(3, 40))
    assert peek()[0] == 5
    np.testing.assert_array_equal(peek()[1], normal(30))


def test_calls_that_assign_take_turns(tally):
    add, peek, _ = tally.functions.values()
    rows = normal(200, 40)
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda _: int(add(0, rows)[0]), range(100)))
    assert sorted(counts) == list(range(6, 106))
    assert peek()[0] == 105


def test_keys_choose_and_order_the_ports(tally_path):
    module = graft.compile(
        tally_path,
        signature="add",
        inputs=["rows", "pick"],
        outputs="picked",
        input_shapes={"rows": (2, 40)},
    )
    assert [(port.name, port.shape) for port in module.inputs] == [("rows", (2, 40)), ("pick", ())]
    model = Tally()
    assert_close(module(normal(2, 40), 1), model.add(normal(2, 40), 1)["picked"].numpy())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "has the signatures 'add', 'clear', 'peek'; choose with --signature"),
        ({"signature": "sum"}, "no signature 'sum'; the model has 'add', 'clear', 'peek'"),
        ({"signature": "add", "outputs": "pikced"}, "keys are 'pick', 'rows', 'calls', 'picked'"),
        ({"signature": ["add", "peek"], "outputs": "calls"}, "are for one signature"),
        ({"tags": "train"}, "no graph has the tags 'train'; give --tags one of 'serve'"),
        ({"checkpoint": "nowhere"}, "nowhere: there is no checkpoint here"),
    ],
)
def test_wrong_choices(tally_path, options, message):
    with pytest.raises(graft.Error, match=message):
        graft.compile(tally_path, **options)


def flip(path, position):
    contents = bytearray(path.read_bytes())
    contents[position] ^= 1
    path.write_bytes(contents)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("variables.data*", os.remove, "cannot read the shard that holds"),
        ("variables.data*", lambda path: os.truncate(path, 100), "the shard is cut short"),
        ("variables.data*", lambda path: flip(path, 100), "the shard is damaged"),
        ("variables.index", os.remove, "cannot read the checkpoint's index"),
        ("variables.index", lambda path: os.truncate(path, 100), ".* is cut short"),
        ("variables.index", lambda path: flip(path, 30), ".* checksum is wrong"),
        ("saved_model.pb", lambda path: os.truncate(path, 1000), "the SavedModel is truncated"),
    ],
)
def test_damaged_files(tally_path, tmp_path, file, damage, message):
    copy = shutil.copytree(tally_path, tmp_path / "model")
    (path,) = copy.rglob(file)
    damage(path)
    with pytest.raises(graft.Error, match=f"{path.name}: {message}"):
        graft.compile(copy, signature="add")


def test_the_tools(tally_path, tmp_path):
    described = run_tool("graft-compile", "--describe", tally_path).stdout
    assert "signature add\n  input  pick: int32[] (add_pick:0)\n" in described
    assert "variables: 3, of which 3 are saved, with 1231 elements" in described

    nodes, module = tmp_path / "nodes.mlir", tmp_path / "tally.graft"
    assert not run_tool("graft-translate", "--import-saved-model", tally_path, "-o", nodes).stderr
    signatures = "--signature=add", "--signature=peek"
    assert not run_tool("graft-compile", nodes, *signatures, "-o", module).stderr
    assert "variable same" in run_tool("graft-run", module, "--describe").stdout
    assert "calls: int64[] = 5" in run_tool("graft-run", module, "--function=peek").stdout
    assert "name one of 'add', 'peek'" in run_tool("graft-run", module).stderr


def test_a_text_saved_model(tally_path, tmp_path):
    copy = shutil.copytree(tally_path, tmp_path / "model")
    proto = saved_model_pb2.SavedModel.FromString((copy / "saved_model.pb").read_bytes())
    (copy / "saved_model.pb").unlink()
    (copy / "saved_model.pbtxt").write_text(text_format.MessageToString(proto))
    np.testing.assert_array_equal(graft.compile(copy, signature="peek")()[1], normal(30))


def seal(block):
    """Appends the masked CRC-32C."""
    crc = 0xFFFFFFFF
    for byte in block:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return block + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def test_an_index_compressed_with_snappy(tally_path, tmp_path):
    """Old versions of TensorFlow wrote these. The new ones still read them."""
    copy = shutil.copytree(tally_path, tmp_path / "model")
    path = copy / "variables" / "variables.index"
    index, empty = path.read_bytes(), struct.pack("<II", 0, 1)
    block = index[: index.index(seal(empty + b"\0")) - 5]
    literal = varint(len(block)) + struct.pack("<BH", 61 << 2, len(block) - 1) + block
    handle = varint(0) + varint(len(literal))
    contents, footer = seal(literal + b"\1"), b""
    for each in empty, bytes([0, 1, len(handle), 255]) + handle + empty:
        footer += varint(len(contents)) + varint(len(each))
        contents += seal(each + b"\0")
    path.write_bytes(contents + footer.ljust(40, b"\0") + index[-8:])

    want = tf.saved_model.load(copy).total.numpy()
    np.testing.assert_array_equal(graft.compile(copy, signature="peek")()[1], want)


def test_every_type_in_shards_and_slices(tmp_path):
    types = [bool, np.int8, np.uint16, np.int64, np.float16, np.float32, np.float64, np.complex64]
    values = [(normal(9, 70, 3) * 9).astype(np.int8).astype(dtype) for dtype in types]
    model = tf.Module()
    model.name_ = tf.Variable("odd")
    model.values = [tf.Variable(value) for value in values]
    model.read = tf.function(lambda: [tf.identity(v) for v in model.values], input_signature=[])
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=2000)
    options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
    tf.saved_model.save(model, tmp_path, model.read, options)
    assert len(list(tmp_path.rglob("variables.data*"))) > 5
    for got, want in zip(graft.compile(tmp_path)(), values, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def build_tf1_model(resource, shards=3):
    """Its variables' initializers are not their saved values."""
    x = v1.placeholder(tf.float32, [None, 200], "x")
    with v1.variable_scope("model", use_resource=resource):
        partitioner = v1.fixed_size_partitioner(shards, axis=1)
        weights = v1.get_variable("weights", [200, 130], partitioner=partitioner)
        bias = v1.get_variable("bias", [130], initializer=v1.zeros_initializer())
    session = v1.Session()
    session.run(v1.global_variables_initializer())
    session.run(bias.assign(normal(130)))
    return session, x, tf.add(x @ weights, bias, "y")


@pytest.mark.parametrize("resource", [False, True])
def test_a_tf1_saved_model(tmp_path, target, resource):
    with tf.Graph().as_default():
        session, x, y = build_tf1_model(resource)
        scale = v1.Variable(1.0, collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=resource)
        main_op = tf.group(scale.assign(3.0))
        v1.saved_model.simple_save(
            session, str(tmp_path / "model"), {"in": x}, {"out": y * scale}, main_op
        )
    module = graft.compile(tmp_path / "model", target=target)
    assert list(module.functions) == ["serving_default"]
    assert_close(module(normal(4, 200)), 3 * session.run(y, {x: normal(4, 200)}))


def test_graphs_beside_a_checkpoint(tmp_path):
    with tf.Graph().as_default() as graph:
        session, x, y = build_tf1_model(resource=False)
        saver = v1.train.Saver()
        earlier = session.run(y, {x: normal(4, 200)})
        saver.save(session, str(tmp_path / "model.ckpt"), 1)
        session.run(v1.global_variables_initializer())
        later = session.run(y, {x: normal(4, 200)})
        saver.save(session, str(tmp_path / "model.ckpt"), 2)
        v1.train.export_meta_graph(str(tmp_path / "text.meta"), as_text=True)
    tf.io.write_graph(graph, str(tmp_path), "graph.pbtxt")
    with tf.Graph().as_default():
        build_tf1_model(resource=True, shards=2)
        v1.train.export_meta_graph(str(tmp_path / "two.pb"), saver_def=v1.train.Saver().saver_def)

    for name, checkpoint, want in [
        ("model.ckpt-1.meta", None, earlier),
        ("model.ckpt-1", None, earlier),
        (".", None, later),
        ("text.meta", None, later),
        ("graph.pbtxt", None, later),
        ("graph.pbtxt", tmp_path / "model.ckpt-1.index", earlier),
        ("two.pb", tmp_path / "model.ckpt-1", earlier),
    ]:
        module = graft.compile(tmp_path / name, outputs="y", checkpoint=checkpoint)
        assert_close(module(normal(4, 200)), want)


def test_a_graph_without_a_saver_is_matched_by_name(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.identity(v1.Variable(tf.zeros(3), name="a") * 2, "y")
        tf.identity(v1.Variable(tf.zeros(4), name="b") * 2, "wrong")
        tf.identity(v1.Variable(tf.zeros(3), name="c") * 2, "absent")
    path = tf.io.write_graph(graph, str(tmp_path), "graph.pb", as_text=False)
    saved = [tf.Variable(normal(3), name=name) for name in "ab"]
    tf.train.Checkpoint(layers=saved).write(tmp_path / "objects")
    assert_close(graft.compile(path, outputs="y")(), 2 * normal(3))
    with pytest.raises(graft.Error, match=r"'b' has no value.*tensor<3xf32>.*tensor<4xf32>"):
        graft.compile(path, outputs="wrong")
    with pytest.raises(graft.Error, match=r"'c' has no value.*objects' has no tensor 'c'"):
        graft.compile(path, outputs="absent")


def test_a_keras_export(tmp_path, target):
    layers = tf.keras.layers
    ids = tf.keras.Input([6], dtype="int32")
    x = layers.Conv1D(8, 3, padding="same")(layers.Embedding(11, 8)(ids))
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    x = layers.Dropout(0.5)(layers.BatchNormalization()(x))
    model = tf.keras.Model(ids, layers.Dense(3, "softmax")(x))
    model.export(tmp_path, verbose=False)
    batch = np.arange(18, dtype=np.int32).reshape(3, 6) % 11
    module = graft.compile(tmp_path, target=target)
    assert_close(module(batch), model(batch).numpy())
    assert module.variables == ()


def test_signatures_share_their_weights(tmp_path, target):
    model = tf.Module()
    model.weights = tf.Variable(normal(512, 512))
    signatures = {
        name: tf.function(
            lambda x, f=f: f(x @ model.weights), input_signature=[spec(None, 512)], autograph=False
        )
        for name, f in (("a", tf.tanh), ("b", tf.abs))
    }
    tf.saved_model.save(model, tmp_path, signatures)
    graft.compile(tmp_path, signature=["a", "b"], target=target).save(tmp_path / "both.graft")
    assert (tmp_path / "both.graft").stat().st_size < 1.2 * normal(512, 512).nbytes


def test_stateful_recurrent_layers(tmp_path, target):
    frames = tf.keras.Input([None, 4], batch_size=2)
    hidden = tf.keras.layers.LSTM(12, stateful=True, return_sequences=True)(frames)
    model = tf.keras.Model(frames, tf.keras.layers.GRU(10, stateful=True)(hidden))
    model.export(tmp_path, verbose=False)
    module = graft.compile(tmp_path, target=target)
    for steps in 3, 1, 5:
        assert_close(module(normal(2, steps, 4)), model(normal(2, steps, 4)).numpy())
