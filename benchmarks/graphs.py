"""Frozen graphs for the benchmarks."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

Array = np.ndarray[Any, Any]
Target = Literal["cpu", "vulkan"]

TARGETS: list[Target] = ["cpu", "vulkan"]
APPLICATIONS = ["MobileNetV2", "ResNet50", "EfficientNetB0"]


def freeze(function: Callable[..., Any], specs: Sequence[Any], path: Path) -> dict[str, list[str]]:
    """Writes the graph, and returns its `inputs` and `outputs`."""
    concrete = tf.function(function, autograph=False).get_concrete_function(*specs)
    frozen = convert_variables_to_constants_v2(concrete, lower_control_flow=False)
    path.write_bytes(frozen.graph.as_graph_def().SerializeToString())
    return {
        "inputs": [tensor.name for tensor in frozen.inputs],
        "outputs": [tensor.name for tensor in frozen.outputs],
    }


def build_application(name: str, size: int) -> tuple[Any, Array]:
    """A Keras application with random weights that gives logits, and images for it.

    Its normalizations are fitted to the images. Left as they start, they let the activations
    vanish, and then any answer would pass.
    """
    tf.keras.utils.set_random_seed(0)
    model = getattr(tf.keras.applications, name)(
        weights=None, input_shape=(size, size, 3), classifier_activation=None
    )
    for layer in model.layers:
        if isinstance(layer, tf.keras.layers.BatchNormalization):
            layer.momentum = 0.0
    images = np.random.default_rng(0).uniform(0, 255, (8, size, size, 3)).astype(np.float32)
    model(images, training=True)
    return model, images[:2]
