"""Models that take serialized Examples."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from record_files import compile_graph, example, run_tool, save_model, write

import graft
from graft import records

v1 = tf.compat.v1
STRINGS = tf.TensorSpec([None], tf.string)
PAYLOADS = [
    example(x=[1.0, 2.0], age=30, ids=[1, 4], steps=[0.5], tags=[3, 3, 1], name=b"a"),
    example(x=[3.0, 4.0], steps=[1.5, 2.5, 3.5]),
    example(age=7, ids=[0], tags=[2]),
]
FEATURES = {
    "x": tf.io.FixedLenFeature([2], tf.float32, [0.25, 0.5]),
    "age": tf.io.FixedLenFeature([], tf.int64, -1),
    "ids": tf.io.VarLenFeature(tf.int64),
    "steps": tf.io.FixedLenSequenceFeature([], tf.float32, True, -2.0),
    "tags": tf.io.RaggedFeature(tf.int64),
    "name": tf.io.FixedLenFeature([], tf.string, b""),
}


def score(examples):
    parsed = tf.io.parse_example(examples, FEATURES)
    total = tf.reduce_sum(parsed["x"], 1) * tf.cast(parsed["age"], tf.float32)
    total += tf.reduce_sum(tf.gather(tf.range(5.0), tf.sparse.to_dense(parsed["ids"])), 1)
    total += tf.cast(parsed["tags"].row_lengths(), tf.float32)
    return {"score": total + tf.reduce_sum(parsed["steps"], 1) + tf.ones(tf.shape(examples))}


def call(module, payloads=PAYLOADS):
    return module(**records.parse(payloads, module.features).flatten())


@pytest.mark.parametrize("target", ["cpu", "vulkan"])
def test_the_parse_becomes_the_module_s_features(target):
    module = graft.compile(save_model(score, examples=STRINGS), target=target)
    assert module.features == {
        "age": records.Fixed("int64", (), -1),
        "ids": records.Sparse("int64"),
        "steps": records.Padded("float32", padding=-2.0, allow_missing=True),
        "tags": records.Ragged("int64"),
        "x": records.Fixed("float32", (2,), [0.25, 0.5]),
    }
    expected = score(tf.constant(PAYLOADS))["score"].numpy()
    np.testing.assert_array_equal(call(module), expected, strict=True)
    assert pickle.loads(pickle.dumps(module)).features == module.features

    module.save("m.graft")
    run_tool("graft-run", "m.graft", f"--records={write('data', PAYLOADS)}", "--output=y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), expected, strict=True)
    described = run_tool("graft-run", "m.graft", "--describe").stdout
    assert "  feature age: fixed, default -1\n  feature ids: sparse\n" in described


@pytest.mark.parametrize("options", [{"floatx": "float16"}, {"narrow_int64": True}])
def test_converting_types_keeps_the_features(options):
    module = graft.compile(save_model(score, examples=STRINGS), **options)
    np.testing.assert_array_equal(call(module), score(tf.constant(PAYLOADS))["score"])


def test_the_features_pass_through_text():
    model = save_model(score, examples=STRINGS)
    Path("m.mlir").write_text(run_tool("graft-compile", model, "--emit=tg").stdout)
    np.testing.assert_array_equal(
        call(graft.compile("m.mlir")), score(tf.constant(PAYLOADS))["score"]
    )


def parse_as_in_version_1(examples):
    *_, [x] = tf.raw_ops.ParseExample(
        serialized=examples,
        names=tf.constant([], tf.string),
        sparse_keys=[],
        dense_keys=["x"],
        dense_defaults=[tf.constant([0.25, 0.5])],
        sparse_types=[],
        dense_shapes=[[2]],
    )
    return x


def parse_one(examples):
    parsed = tf.io.parse_single_example(examples, FEATURES)
    return parsed["x"] * tf.cast(tf.reduce_sum(tf.sparse.to_dense(parsed["ids"])), tf.float32)


def parse_one_as_in_version_1(examples):
    *_, [x] = tf.raw_ops.ParseSingleExample(
        serialized=examples,
        dense_defaults=[tf.constant([0.25, 0.5])],
        num_sparse=0,
        sparse_keys=[],
        dense_keys=["x"],
        sparse_types=[],
        dense_shapes=[[2]],
    )
    return x


def parse_a_column(examples):
    return tf.io.parse_example(tf.reshape(examples, [-1]), FEATURES)["x"]


@pytest.mark.parametrize(
    ("parse", "shape"),
    [
        (parse_as_in_version_1, None),
        (parse_as_in_version_1, [2]),
        (parse_a_column, [None, 1]),
        (parse_one, []),
        (parse_one_as_in_version_1, []),
    ],
)
def test_each_way_to_parse_gives_tensorflow_s_results(parse, shape):
    spec = tf.TensorSpec(shape, tf.string)
    compile_graph(lambda examples: {"y": parse(examples) + 1}, "m.graft", examples=spec)
    run_tool("graft-run", "m.graft", f"--records={write('data', PAYLOADS)}", "--output=y.npy")
    strings = tf.constant(PAYLOADS)
    expected = tf.stack(list(map(parse, strings))) if shape == [] else parse(strings)
    np.testing.assert_array_equal(np.load("y.npy"), expected.numpy() + 1, strict=True)


@pytest.mark.parametrize("key", ["x", "ids", "tags"])
def test_a_parse_may_have_one_kind_of_feature(key):
    def function(examples):
        parsed = tf.io.parse_example(examples, {key: FEATURES[key]})[key]
        return {"y": -getattr(parsed, "values", parsed), "count": tf.size(examples)}

    results = call(compile_graph(function, "m.graft", examples=STRINGS))
    for result, expected in zip(results, function(tf.constant(PAYLOADS)).values(), strict=True):
        np.testing.assert_array_equal(result, expected.numpy(), strict=True)


def test_a_feature_may_have_the_name_of_another_input():
    def function(examples, x):
        return {"y": tf.io.parse_example(examples, FEATURES)["x"] * x}

    module = graft.compile(save_model(function, examples=STRINGS, x=tf.TensorSpec([])))
    assert module.features["x_"].key == "x"
    assert module(**records.parse(PAYLOADS[:1], module.features), x=2).tolist() == [[2, 4]]


def test_a_required_feature_stays_required():
    def function(examples):
        return {
            "y": -tf.io.parse_example(examples, {"age": tf.io.FixedLenFeature([], tf.int64)})["age"]
        }

    module = compile_graph(function, "m.graft", examples=STRINGS)
    with pytest.raises(records.RecordError, match="record 1: feature 'age': it is missing"):
        call(module)


def test_a_plain_model_s_features_are_its_inputs():
    def function(x, ids):
        return {"y": x + tf.cast(tf.sparse.to_dense(ids), tf.float32)}

    with tf.Graph().as_default(), v1.Session() as session:
        inputs = {
            "x": v1.placeholder(tf.float32, [None, 2]),
            "ids": v1.sparse_placeholder(tf.int64, [None, None]),
        }
        signature = v1.saved_model.predict_signature_def(inputs, function(**inputs))
        builder = v1.saved_model.Builder("saved_model")
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save()
    module = graft.compile("saved_model")
    assert module.features == {"x": records.Fixed("float32", (2,)), "ids": records.Sparse("int64")}
    assert call(module, PAYLOADS[:2]).tolist() == [[2, 6], [3, 4]]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda examples: tf.strings.length(tf.io.parse_example(examples, FEATURES)["name"]),
            "feature 'name' holds '!tg.string', and only numbers can be fed",
        ),
        (
            lambda examples: tf.io.parse_example(examples[::-1], FEATURES)["x"],
            "only a ParseExample of the whole input",
        ),
    ],
)
def test_other_work_on_strings_is_refused(function, message):
    with pytest.raises(graft.Error, match=message):
        compile_graph(lambda examples: {"y": function(examples)}, "m.graft", examples=STRINGS)
