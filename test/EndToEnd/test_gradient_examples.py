"""Runs the programs in examples/ that take gradients."""

import runpy
from pathlib import Path

import numpy as np
import tensorflow as tf
from oracle import normal

import graft

ROOT = Path(__file__).resolve().parents[2]


def run(example, monkeypatch, *arguments):
    monkeypatch.setattr("sys.argv", [example, *map(str, arguments)])
    return runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")


def test_hamiltonian_monte_carlo(target, monkeypatch, capsys):
    run("hamiltonian_monte_carlo.py", monkeypatch, target)
    moments = [line.split()[1:3] for line in capsys.readouterr().out.splitlines()]
    np.testing.assert_allclose(np.float64(moments), [[0, 0.5], [1, 1.5]], atol=0.1)


def test_adversarial_examples(target, tmp_path, monkeypatch, capsys):
    def classify(images):
        features = tf.nn.relu(tf.nn.conv2d(images, normal(3, 3, 1, 4), 2, "SAME"))
        return tf.reshape(features, [-1, 64]) @ normal(64, 5) / 20

    graph = tf.Graph()
    with graph.as_default():
        images = tf.compat.v1.placeholder(tf.float32, [None, 8, 8, 1], "images")
        tf.identity(classify(images), "logits")
    model, x = tmp_path / "model.pb", normal(6, 8, 8, 1)
    model.write_bytes(graph.as_graph_def().SerializeToString())
    np.save(tmp_path / "x.npy", x)

    arguments = model, "images:0", "logits:0"
    example = run("adversarial_examples.py", monkeypatch, *arguments, tmp_path / "x.npy", 1, target)
    assert capsys.readouterr().out.startswith("fooled on 6 of 6")
    if target == "cpu":
        z = graft.function(example["attack"])(example["load_classifier"](*arguments), x, 1.0)[0]
        assert np.abs(z - x).max() <= 1 + 1e-6
        assert np.all(np.argmax(classify(z), 1) != np.argmax(classify(x), 1))
