"""One program with each kind of kernel, on each kind of processor."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from oracle import Program, normal, repeat, spec

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / "build/bin"
WIDE, DEPTHWISE, HEAD = normal(3, 3, 64, 64) / 24, normal(3, 3, 64, 1), normal(64, 3)


def network(x):
    x = tf.nn.gelu(tf.nn.conv2d(x, WIDE, 1, "SAME"))
    x = tf.reshape(tf.nn.depthwise_conv2d(x, DEPTHWISE, [1, 2, 2, 1], "SAME"), [-1, 64])
    (x,) = repeat(3, lambda _, x: [tf.nn.softmax(tf.matmul(x, x, transpose_b=True) / 64) @ x], x)
    return tf.concat([tf.sin(x @ HEAD), tf.math.top_k(x, 2)[0], tf.floor(x[:, :1] / 100)], 1)


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processors")
    program, x = Program(network, [spec(1, 9, 9, 64)], folder), normal(1, 9, 9, 64)
    np.save(folder / "x.npy", x)
    return folder, program.outputs[0].name, program.run_tensorflow(x)[0]


def check(case, compiler, runner):
    folder, output, expected = case
    subprocess.run(
        [*compiler, "graph.pb", f"--outputs={output}", "-o", "module"], cwd=folder, check=True
    )
    subprocess.run([*runner, "module", "--input=x.npy", "--output=y.npy"], cwd=folder, check=True)
    np.testing.assert_allclose(np.load(folder / "y.npy"), expected, atol=1e-4)


@pytest.mark.parametrize(
    "cpu, emulated", [("x86-64", "qemu64"), ("x86-64-v2", "Nehalem"), ("x86-64-v3", "Haswell")]
)
def test_x86_needs_no_newer_processor(case, cpu, emulated):
    runner = ["qemu-x86_64", "-cpu", emulated, TOOLS / "graft-run"]
    check(case, [TOOLS / "graft-compile", f"--cpu={cpu}"], runner)


def test_this_processor(case):
    check(case, [TOOLS / "graft-compile"], [TOOLS / "graft-run"])


def test_aarch64(case):
    subprocess.run([ROOT / "scripts/build-aarch64"], check=True, capture_output=True)
    tools = ROOT / "build/aarch64/emulated"
    check(case, [tools / "graft-compile"], [tools / "graft-run"])

    here = subprocess.run([TOOLS / "graft-run", case[0] / "module"], capture_output=True, text=True)
    assert "compiled for aarch64, but this machine is x86_64" in here.stderr
