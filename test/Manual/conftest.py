"""The folder in which a page's examples run."""

import os
import shutil

import numpy as np
import pytest
import tensorflow as tf
from pages import ROOT


def write_model(path):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 3], "x")
        with tf.name_scope("dense"):
            hidden = tf.tanh(x @ tf.constant([[0.1, 0.2], [0.3, -0.4], [0.5, 0.6]], name="kernel"))
        logits = tf.identity(hidden, "logits")
        tf.nn.softmax(logits, name="y")
        tf.reduce_sum(logits, name="loss")
    path.write_bytes(graph.as_graph_def().SerializeToString())


def write_saved_model(path):
    model = tf.Module()
    model.total = tf.Variable([0.0, 0.0, 0.0])
    rows = tf.TensorSpec([None, 3], name="x")
    functions = {
        "encode": (lambda x: x * 2, rows),
        "decode": (lambda x: x / 2, rows),
        "step": (lambda x: model.total.assign_add(tf.reduce_sum(x, 0)), rows),
        "peek": (lambda: model.total.read_value(),),
    }
    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(*specs)
        for name, (function, *specs) in functions.items()
    }
    tf.saved_model.save(model, path, signatures)


def write_model_of_examples(path):
    def score(examples):
        features = {
            "x": tf.io.FixedLenFeature([3], tf.float32),
            "weight": tf.io.FixedLenFeature([], tf.float32, 1.0),
            "tokens": tf.io.VarLenFeature(tf.int64),
        }
        parsed = tf.io.parse_example(examples, features)
        tokens = tf.cast(tf.sparse.to_dense(parsed["tokens"]), tf.float32)
        return {"score": tf.reduce_sum(tf.concat([parsed["x"], tokens], 1), 1) * parsed["weight"]}

    spec = tf.TensorSpec([None], tf.string, "examples")
    signature = tf.function(score, autograph=False).get_concrete_function(spec)
    tf.saved_model.save(tf.Module(), path, signature)


@pytest.fixture(scope="session")
def readers_files(tmp_path_factory):
    """Stand-ins for what the pages take a reader to have."""
    folder = tmp_path_factory.mktemp("files")
    write_model(folder / "model.pb")
    write_saved_model(folder / "saved_model")
    write_model_of_examples(folder / "ranker")
    np.save(folder / "x.npy", np.float32([[1, 2, 3], [4, 5, 6]]))
    np.save(folder / "links.npy", np.float32([[0, 1], [1, 1]]))
    return folder


@pytest.fixture(autouse=True)
def tools_on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(ROOT / "build/bin"), prepend=os.pathsep)


@pytest.fixture
def readers_folder(readers_files, tmp_path, monkeypatch):
    shutil.copytree(readers_files, tmp_path, dirs_exist_ok=True)
    for name in ("build", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
