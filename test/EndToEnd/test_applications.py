import functools

import numpy as np
import pytest
import tensorflow as tf
from graphs import APPLICATIONS, build_application, freeze

import graft


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    @functools.cache
    def make(name):
        model, images = build_application(name, 64)
        path = tmp_path_factory.mktemp(name) / "model.pb"
        freeze(model, [tf.TensorSpec([None, 64, 64, 3])], path)
        return path, images, model(images).numpy()

    return make


@pytest.mark.parametrize("name", APPLICATIONS)
def test_keras_applications(frozen, name, target):
    path, images, expected = frozen(name)
    module = graft.compile(path, target=target)
    tolerance = 1e-3 * np.abs(expected).max()
    assert np.abs(expected[0] - expected[1]).max() > 50 * tolerance
    np.testing.assert_allclose(module(images), expected, rtol=0, atol=tolerance)
    counts = module.statistics
    assert (counts.dispatches > 0) == (target == "vulkan")
    if target == "vulkan":
        assert (counts.host_waits, counts.host_kernels) == (1, 0)
        assert (counts.uploaded_bytes, counts.downloaded_bytes) == (images.nbytes, expected.nbytes)
