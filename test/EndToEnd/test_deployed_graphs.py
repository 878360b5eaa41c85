"""What graphs hold once they have been prepared for deployment."""

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from oracle import integers, normal, spec, v1

import graft

raw = tf.raw_ops


def test_audio_features(build):
    def function(samples, rate):
        power = raw.AudioSpectrogram(
            input=samples, window_size=200, stride=90, magnitude_squared=True
        )
        return (
            raw.AudioSpectrogram(input=samples, window_size=64, stride=100),
            raw.Mfcc(spectrogram=power, sample_rate=16000, filterbank_channel_count=20),
            raw.Mfcc(
                spectrogram=power,
                sample_rate=rate,
                lower_frequency_limit=0,
                upper_frequency_limit=3700,
                dct_coefficient_count=40,
            ),
        )

    program = build(function, spec(None, None), spec(dtype=np.int32))
    program.check(normal(1000, 2), np.int32(8000), tolerance=1e-4)
    program.check(normal(200, 1), np.int32(44100), tolerance=1e-4)
    program.check(normal(150, 1), np.int32(8000), tolerance=1e-4)
    with pytest.raises(graft.Error, match="over half the sample rate of 6000"):
        program.run(normal(200, 1), np.int32(6000))


def test_convolutions_fused_with_resizing_and_padding(build):
    def function(x):
        shared = {
            "input": x,
            "paddings": [[0, 0], [1, 2], [2, 0], [0, 0]],
            "filter": normal(3, 2, 2, 4),
            "strides": [1, 2, 2, 1],
        }
        return (
            raw.FusedPadConv2D(mode="REFLECT", padding="SAME", **shared),
            raw.FusedResizeAndPadConv2D(
                size=[9, 7], mode="SYMMETRIC", padding="VALID", resize_align_corners=True, **shared
            ),
        )

    # TensorFlow's kernel reads the first image for every image of a batch.
    build(function, spec(None, 5, 6, 2)).check(normal(1, 5, 6, 2))


def add_node(op, inputs, **attrs):
    """For the ops that Python has no function for."""
    node = v1.NodeDef()
    for key, value in attrs.items():
        text_format.Parse(value, node.attr[key])
    inputs = [tf.convert_to_tensor(x) for x in inputs]
    graph = v1.get_default_graph()
    return graph.create_op(op, inputs, [tf.float32], name="fused", attrs=node.attr).outputs[0]


def test_ops_that_grappler_fuses(build):
    def function(x):
        statistics = [abs(normal(4, seed=seed)) for seed in range(4)]
        convolved = add_node(
            "_FusedConv2D",
            [x, normal(3, 3, 2, 4), *statistics],
            TArgs="list { type: [DT_FLOAT, DT_FLOAT, DT_FLOAT, DT_FLOAT] }",
            T="type: DT_FLOAT",
            num_args="i: 4",
            num_host_args="i: 0",
            strides="list { i: [1, 1, 2, 1] }",
            padding="s: 'SAME'",
            fused_ops="list { s: ['FusedBatchNorm', 'Relu6'] }",
        )
        return convolved, add_node(
            "_FusedMatMul",
            [tf.reshape(x, [-1, 60]), normal(7, 60), normal(7)],
            T="type: DT_FLOAT",
            num_args="i: 1",
            transpose_b="b: true",
            fused_ops="list { s: ['BiasAdd', 'LeakyRelu'] }",
            leakyrelu_alpha="f: 0.3",
        )

    build(function, spec(None, 5, 6, 2)).check(normal(2, 5, 6, 2))


@pytest.mark.parametrize("scales", [False, True])
def test_the_first_batch_norm(tmp_path, scales):
    values = {name: abs(normal(5, seed=seed)) for seed, name in enumerate("mvbg")}
    with tf.Graph().as_default() as graph:
        v1.placeholder(tf.float32, [2, 3, 4, 5], "x")
        for name, value in values.items():
            tf.constant(value, name=name)
    # Only a graph of that age may have the op.
    proto = graph.as_graph_def()
    proto.versions.producer = 8
    node = proto.node.add(name="y", op="BatchNormWithGlobalNormalization", input=["x", *values])
    node.attr["T"].type = tf.float32.as_datatype_enum
    node.attr["variance_epsilon"].f = 0.01
    node.attr["scale_after_normalization"].b = scales
    with tf.Graph().as_default():
        tf.import_graph_def(proto, name="")
        want = v1.Session().run("y:0", {"x:0": normal(2, 3, 4, 5)})
    module = graft.compile(tf.io.write_graph(proto, str(tmp_path), "graph.pbtxt"))
    np.testing.assert_allclose(module(normal(2, 3, 4, 5)), want, atol=1e-5)


def test_quantized_weights(build):
    def function(x):
        results = []
        for dtype, size in (tf.quint8, 5000), (tf.qint8, 50), (tf.qint16, 50), (tf.quint16, 1):
            storage = np.dtype(dtype.name.removeprefix("q"))
            codes = integers(np.iinfo(storage).min, np.iinfo(storage).max, size, dtype=storage)
            weights = tf.constant(codes, dtype)
            for mode in "MIN_COMBINED", "MIN_FIRST", "SCALED":
                results.append(x * tf.quantization.dequantize(weights, -1.7, 1.2, mode))
        return results

    build(function, spec(None, 1)).check(normal(2, 1))


def test_a_batched_function(build):
    def function(x):
        @tf.nondifferentiable_batch_function(1, 8, 0)
        def layer(rows):
            return tf.tanh(rows @ normal(5, 7))

        return layer(x)

    build(function, spec(None, 5)).check(normal(3, 5))


def test_ranks_follow_from_uses(build):
    def function(image, ids):
        features = tf.nn.conv2d((image - normal(3))[None], normal(1, 1, 3, 4), 1, "SAME")
        words = tf.gather(normal(9, 4), ids)
        return raw.MatMul(a=tf.reduce_mean(features, [1, 2]), b=words, transpose_b=True)

    program = build(function, tf.TensorSpec(None), tf.TensorSpec(None, tf.int32))
    assert [port.shape for port in program.module.inputs] == [(None,) * 3, (None,)]
    program.check(normal(5, 6, 3), np.int32([8, 2]))
