"""Graphs of nodes come back from export as they were, or as they were edited."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

import graft

v1 = tf.compat.v1
ROOT = Path(__file__).resolve().parents[2]

# What TensorFlow accepts, but its Python API would not write.
ODDITIES = r"""
node { name: "x" op: "Placeholder" device: "/cpu:0"
  attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "shape" value { shape { dim { size: -2 name: "batch" } } } }
  experimental_debug_info { original_node_names: "before" } }
node { name: "short" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2000 } }
    float_val: [-0.0, nan, 3] } } } }
node { name: "huge" op: "Const" attr { key: "dtype" value { type: DT_HALF } }
  attr { key: "value" value { tensor { dtype: DT_HALF
    tensor_shape { dim { size: 1000000000000 } } half_val: 15360 } } } }
node { name: "empty" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
  attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim {} } } } } }
node { name: "quantized" op: "Const" attr { key: "dtype" value { type: DT_QINT8 } }
  attr { key: "value" value { tensor { dtype: DT_QINT8 tensor_shape {} int_val: -3 } } } }
node { name: "list" op: "EmptyTensorList"
  attr { key: "element_dtype" value { type: DT_FLOAT } }
  experimental_type { type_id: TFT_PRODUCT
    args { type_id: TFT_ARRAY args { type_id: TFT_FLOAT } } } }
node { name: "custom" op: "MyOp" input: "x:0" input: "^short"
  attr { key: "unset" value {} } attr { key: "none" value { list {} } }
  attr { key: "bytes" value { s: "\377\000" } }
  attr { key: "f" value { func { name: "f" attr { key: "T" value { type: DT_INT32 } } } } } }
node { name: "use" op: "AddV2" input: "custom:2" input: "x:0"
  attr { key: "T" value { type: DT_FLOAT } } }
library {
  function {
    signature { name: "f" input_arg { name: "a" type_attr: "T" description: "any" }
      output_arg { name: "b" type_attr: "T" } attr { name: "T" type: "type" }
      control_output: "done" }
    node_def { name: "my" op: "MyOp" input: "a" input: "^a" }
    node_def { name: "noise" op: "RandomUniform" input: "my:second:0" }
    node_def { name: "parts" op: "Split" input: "a" input: "my:first:0"
      attr { key: "num_split" value { i: 2 } } attr { key: "T" value { placeholder: "T" } } }
    node_def { name: "sum" op: "AddN" input: "parts:output"
      attr { key: "N" value { i: 2 } } attr { key: "T" value { placeholder: "T" } } }
    ret { key: "b" value: "sum:sum" } control_ret { key: "done" value: "noise" }
    arg_attr { key: 0 value { attr { key: "_user_specified_name" value { s: "a" } } } }
  }
  function { signature { name: "unused" } }
  function { signature { name: "unused" } }
  gradient { function_name: "f" gradient_func: "unused" }
}
versions { producer: 27 min_consumer: 12 bad_consumers: 13 }
"""
# A field number that TensorFlow has not used.
UNKNOWN_FIELD = b"\xf8\x06\x07"
DTYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float8_e5m2 float16 bfloat16
    float32 float64 complex64 complex128"""


def canonical(graph_def):
    return graph_def.SerializeToString(deterministic=True)


def by_name(nodes):
    return {node.name: node for node in nodes}


def run(graph_def, outputs, feeds, first=None):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        if first:
            session.run(first)
        return session.run(outputs, feeds)


@pytest.fixture
def odd():
    return text_format.Parse(ODDITIES, v1.GraphDef())


def test_an_unedited_graph_is_equal_as_binary_and_as_text(odd, tmp_path):
    graph = graft.Graph.load(odd)
    assert canonical(graph.as_graph_def()) == canonical(odd)
    graph.save(tmp_path / "odd.pbtxt")
    again = text_format.Parse((tmp_path / "odd.pbtxt").read_text(), v1.GraphDef())
    assert canonical(again) == canonical(odd)


@pytest.mark.parametrize("dtype", [*map(tf.as_dtype, DTYPES.split())], ids=lambda each: each.name)
def test_constants_keep_their_values_under_other_names(dtype):
    arrays = [np.array(-3), np.arange(6).reshape(2, 3), np.full(5000, -1), np.arange(5000) % 3]
    arrays = [each.astype(dtype.as_numpy_dtype) for each in [*arrays, np.zeros((0, 2))]]
    original = v1.GraphDef()
    for index, array in enumerate(arrays):
        node = original.node.add(name=f"c{index}", op="Const")
        node.attr["dtype"].type = dtype.as_datatype_enum
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(array))
    graph = graft.Graph.load(original)
    assert canonical(graph.as_graph_def()) == canonical(original)
    renamed = edit_as_text(original, ('"c', '"renamed'))
    for node, array in zip(renamed.node, arrays, strict=True):
        assert tf.make_ndarray(node.attr["value"].tensor).tobytes() == array.tobytes()


def test_unknown_fields_survive_and_text_refuses_them(odd, tmp_path):
    for message in [odd, odd.node[0], odd.node[1].attr["dtype"], odd.library.function[0].signature]:
        message.MergeFromString(UNKNOWN_FIELD)
    graph = graft.Graph.load(odd)
    assert canonical(graph.as_graph_def()) == canonical(odd)
    with pytest.raises(graft.Error, match="export it as binary"):
        graph.save(tmp_path / "odd.pbtxt")
    assert not (tmp_path / "odd.pbtxt").exists()


def translate(flag, contents):
    command = [ROOT / "build/bin/graft-translate", flag]
    return subprocess.run(command, input=contents, capture_output=True, check=True).stdout


def edit_as_text(graph_def, *replacements):
    text = translate("--import-graphdef", graph_def.SerializeToString()).decode()
    for old, new in replacements:
        assert old in text, text
        text = text.replace(old, new)
    return v1.GraphDef.FromString(translate("--export-graphdef", text.encode()))


def test_edits_leave_no_stale_residue(odd):
    edited = edit_as_text(
        odd,
        ("#tg.shape<?>", "#tg.shape<7>"),
        ("element_dtype = f32", "element_dtype = i32"),
        ("(%custom#2, %x)", "(%custom#1, %x)"),
        ('"empty"', '"moved"'),
        ('"quantized"', '"moved_too"'),
        ('"my"', '"mine"'),
        ('"noise"', '"hiss"'),
    )
    nodes, before = by_name(edited.node), by_name(odd.node)
    assert [each.size for each in nodes["x"].attr["shape"].shape.dim] == [7]
    assert nodes["x"].experimental_debug_info == before["x"].experimental_debug_info
    assert not nodes["list"].HasField("experimental_type")
    assert nodes["use"].input == ["custom:1", "x"]
    assert nodes["moved"].attr == before["empty"].attr
    assert nodes["moved_too"].attr == before["quantized"].attr
    function = edited.library.function[0]
    assert by_name(function.node_def)["parts"].input == ["a", "mine:first:0"]
    assert dict(function.control_ret) == {"hiss": "hiss"}
    assert function.signature.control_output == ["hiss"]


def test_a_node_that_takes_another_s_name_gets_nothing_of_it(odd):
    edited = edit_as_text(odd, ('Placeholder "x"', 'OtherOp "x"'))
    assert not edited.node[0].HasField("experimental_debug_info")


def test_a_function_gains_an_argument_and_a_stateful_node():
    @tf.function
    def scale(x):
        return x * 2

    with tf.Graph().as_default() as original:
        tf.identity(scale(v1.placeholder(tf.float32, [2], "x")), "y")
    graph = graft.Graph.load(original.as_graph_def(add_shapes=True))
    (function,) = graph.functions.values()
    shift = function.add_argument("float32", name="shift")
    check = function.create_op("Timestamp")
    function.set_results([function.results[0] + shift], [check])
    x = graph.get_tensor_by_name("x:0")
    attrs = {"f": function.name, "Tout": ["float32"]}
    graph.delete([graph.get_operation_by_name(name) for name in ("y", "PartitionedCall")])
    graph.create_op("StatefulPartitionedCall", [[x, x]], attrs, "y")

    exported = graph.as_graph_def()
    (proto,) = exported.library.function
    assert proto.signature.is_stateful
    assert [each.name for each in proto.signature.input_arg] == ["x", "shift"]
    assert "_input_shapes" not in proto.attr or len(proto.attr["_input_shapes"].list.shape) == 2
    np.testing.assert_array_equal(run(exported, "y:0", {"x:0": [1, 2]}), [3, 6])


def test_a_deleted_function_takes_its_gradient_along(odd):
    del odd.library.function[2]
    graph = graft.Graph.load(odd)
    graph.delete_function(graph.functions["unused"])
    library = graph.as_graph_def().library
    assert [each.signature.name for each in library.function] == ["f"]
    assert not library.gradient


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_checkpoint_s_values_go_into_the_graph(use_resource, tmp_path):
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.get_variable("w", [2000], use_resource=use_resource)
        tf.multiply(v1.placeholder(tf.float32, [], "x"), w, "y")
        session.run(w.initializer)
        first = session.run(w)
        v1.train.Saver().save(session, str(tmp_path / "model"))
        session.run(w.assign(first + 1))
        v1.train.Saver().save(session, str(tmp_path / "later"))

    exported = graft.Graph.load(tmp_path / "model.meta").as_graph_def()
    np.testing.assert_array_equal(run(exported, "y:0", {"x:0": 1}, "restore_saved_values"), first)
    # The folder's latest checkpoint does not count, unless it is asked for.
    (tmp_path / "exported.pb").write_bytes(exported.SerializeToString())
    np.testing.assert_array_equal(graft.compile(tmp_path / "exported.pb", outputs="y")(1), first)
    assert graft.Graph.load(tmp_path / "exported.pb").as_graph_def() == exported
    later = graft.Graph.load(exported, checkpoint=tmp_path / "later").as_graph_def()
    assert len(later.node) == len(exported.node)
    np.testing.assert_array_equal(run(later, "y:0", {"x:0": 1}, "restore_saved_values"), first + 1)


def test_a_saved_model_exports_with_a_word_on_its_signature(tmp_path):
    model = tf.Module()
    model.w = tf.Variable([1.0, 2.0])
    model.f = tf.function(lambda x: {"y": x * model.w}, input_signature=[tf.TensorSpec([2])])
    tf.saved_model.save(model, tmp_path, signatures=model.f)
    command = [ROOT / "build/bin/graft-translate", "--export-graphdef", tmp_path]
    done = subprocess.run(command, capture_output=True, check=True)
    assert b"'serving_default_x:0' for x, 'StatefulPartitionedCall:0' for y" in done.stderr
    exported = v1.GraphDef.FromString(done.stdout)
    feeds = {"serving_default_x:0": [3, 4]}
    got = run(exported, "StatefulPartitionedCall:0", feeds, "restore_saved_values")
    np.testing.assert_array_equal(got, [3, 8])
    with pytest.warns(UserWarning, match="no signatures; in place of 'serving_default'") as caught:
        graft.Graph.load(tmp_path).save(tmp_path / "graph.pb")
    assert caught[0].filename == __file__


def test_the_round_trip_script_tells_equal_from_broken(odd, tmp_path):
    (tmp_path / "odd.pbtxt").write_text(ODDITIES)
    odd.node[-1].input.append("missing")
    (tmp_path / "broken.pb").write_bytes(odd.SerializeToString())
    command = [sys.executable, ROOT / "scripts/check_round_trip.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "broken.pb: error" in done.stdout
    assert "1 of 2 files come back equal" in done.stdout
