"""TensorFlow carries its own MLIR, LLVM and protobuf, and must not meet Graft's."""

import os
from pathlib import Path

import pytest
from small_models import PAGERANK, run_python

USE_GRAFT = """
import graft
for target in ("cpu", "vulkan"):
    module = graft.compile(sys.argv[1], target=target)
    assert abs(module([[0, 1], [1, 0]], 1e-3)[0] - 0.5).max() < 1e-6
"""

USE_TENSORFLOW = """
import tensorflow as tf
assert tf.function(lambda x: x * x, jit_compile=True)(tf.constant(3.0)) == 9
"""

USE_BOTH = """
function = tf.function(lambda x: tf.tanh(x @ x), input_signature=[tf.TensorSpec([None, None])])
graph = function.get_concrete_function().graph
with open(sys.argv[2], "wb") as file:
    file.write(graph.as_graph_def().SerializeToString())
x = tf.reshape(tf.range(64.0), [8, 8]) / 256
for target in ("cpu", "vulkan"):
    module = graft.compile(sys.argv[2], target=target)
    assert abs(module(x) - function(x).numpy()).max() < 1e-5
    print(target, module.statistics.dispatches > 0)
"""


@pytest.mark.parametrize("scope", [os.RTLD_LOCAL, os.RTLD_GLOBAL], ids=["local", "global"])
@pytest.mark.parametrize("graft_first", [True, False], ids=["graft-first", "tensorflow-first"])
def test_both_work_in_one_process(graft_first: bool, scope: int, tmp_path: Path) -> None:
    use_graft = f"flags = sys.getdlopenflags()\nsys.setdlopenflags(flags | {scope})"
    use_graft += USE_GRAFT + "sys.setdlopenflags(flags)\n"
    steps = [use_graft, USE_TENSORFLOW] if graft_first else [USE_TENSORFLOW, use_graft]
    printed = run_python("".join(["import sys\n", *steps, USE_BOTH]), PAGERANK, tmp_path / "g.pb")
    assert printed == "cpu False\nvulkan True\n"
