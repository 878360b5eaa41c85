"""Fools an imported classifier, by projected gradient ascent on its loss.

The classifier's graph is loaded, and a loop that calls it is added. That loop changes each input by
at most `radius` in each element, and ends as soon as all are misclassified.

    python examples/adversarial_examples.py MODEL INPUT LOGITS INPUTS.npy RADIUS [cpu|vulkan]

MODEL is a frozen GraphDef, and INPUT and LOGITS are names of its tensors.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import graft
import graft.editor as ge

MAX_STEPS = 40


def load_classifier(path: str, input_name: str, logits_name: str) -> Callable[[Any], Any]:
    """Returns a function that adds a copy of the model to the graph that is being traced."""
    model = graft.Graph.load(path)
    fed, logits = map(model.get_tensor_by_name, (input_name, logits_name))
    ops = ge.get_backward_walk_ops(logits, stop_at_ts=[fed])

    def classify(x: Any) -> Any:
        x = graft.identity(x)
        _, copies = ge.copy_with_input_replacements(ops, {fed: x}, dst_graph=x.graph)
        return copies.transformed(logits)

    return classify


def attack(classify: Callable[[Any], Any], x: Any, radius: Any) -> Any:
    """Returns the changed inputs, and the classes before and after."""
    labels = graft.argmax(classify(x), 1)

    def loss(z: Any) -> Any:
        logits = classify(z)
        return graft.nn.cross_entropy(logits, labels).sum(), graft.argmax(logits, 1)

    climb = graft.grad(loss, has_aux=True)

    def step(z: Any, slope: Any, _: Any) -> Any:
        z = graft.clip(z + radius / 8 * graft.sign(slope), x - radius, x + radius)
        return z, *climb(z)

    z, _, classes = graft.while_loop(
        lambda _, __, classes: (classes == labels).any(),
        step,
        (x, *climb(x)),
        maximum_iterations=MAX_STEPS,
    )
    return z, labels, classes


def main() -> None:
    if len(sys.argv) not in (6, 7):
        sys.exit(__doc__)
    path, input_name, logits_name, inputs, radius, *target = sys.argv[1:]
    classify = load_classifier(path, input_name, logits_name)
    x = np.load(inputs)
    z, before, after = graft.function(attack, target=(target or ["cpu"])[0])(
        classify, x, float(radius)
    )
    print(f"fooled on {np.sum(before != after)} of {len(x)}, by at most {np.abs(z - x).max():.3g}")


if __name__ == "__main__":
    main()
