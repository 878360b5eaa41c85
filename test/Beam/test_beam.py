"""graft.beam, in an environment that has Apache Beam and no TensorFlow."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import apache_beam as beam
import numpy as np
import pytest
from apache_beam.ml.inference.base import KeyedModelHandler, RunInference
from apache_beam.testing.util import assert_that, equal_to

import graft
from graft import records
from graft.beam import ModelHandler

ROOT = Path(__file__).resolve().parents[2]
# Beam's default runner would download a program.
PROCESSES = [
    "--runner=FnApiRunner",
    "--direct_running_mode=multi_processing",
    "--direct_num_workers=2",
]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(graft.__file__).parents[1]))


def compile_model(batch_size=None, outputs=("scaled", "negated")):
    graph = graft.Graph()
    x = graph.create_op("Placeholder", [], {"dtype": "float32", "shape": (batch_size, 2)}, "x")
    scale = graph.create_op("Placeholder", [], {"dtype": "float32", "shape": ()}, "scale")
    graph.create_op("Mul", [*x.outputs, *scale.outputs], name="scaled")
    graph.create_op("Neg", x.outputs, name="negated")
    return graft.compile(graph, outputs=list(outputs), cpu="x86-64-v2")


def test_the_example_gives_each_record_once_from_several_processes():
    compile_model(outputs=["negated"]).save("model.graft")
    for shard in range(4):
        with records.Writer(f"data-{shard}") as writer:
            for number in range(shard, 400, 4):
                writer.write({"id": number, "x": [number, 0.5]})
    example = ROOT / "examples/beam_inference.py"
    command = [sys.executable, example, "model.graft", "./data-*", "results", *PROCESSES]
    subprocess.run(command, check=True, timeout=300)

    features = {"id": records.Fixed("int64"), "inference": records.Fixed("float32", (2,))}
    [batch] = records.read_batches("results-*", features, 1000)
    assert sorted(batch["id"]) == list(range(400))
    assert batch["inference"].tolist() == [[-number, -0.5] for number in batch["id"]]


def test_a_module_travels_with_the_pipeline_to_each_worker():
    handler = KeyedModelHandler(ModelHandler(compile_model(), max_batch_size=8))
    with beam.Pipeline(argv=PROCESSES) as pipeline:
        results = (
            pipeline
            | beam.Create([(number, {"x": [number, 1]}) for number in range(100)])
            | RunInference(handler, inference_args={"scale": 3})
            | beam.MapTuple(lambda key, result: (key, result.inference["scaled"][0], os.getpid()))
        )
        results | beam.Map(lambda row: " ".join(map(str, row))) | beam.io.WriteToText("rows")
        assert_that(results | beam.Map(lambda row: row[0]), equal_to(range(100)))
    rows = np.concatenate([np.loadtxt(file, ndmin=2) for file in Path().glob("rows-*")])
    assert sorted(rows[:, :2].tolist()) == [[number, 3 * number] for number in range(100)]
    assert len(set(rows[:, 2]) - {os.getpid()}) == 2


def infer(handler, elements, **shared):
    handler = pickle.loads(pickle.dumps(handler))
    results = list(handler.run_inference(elements, handler.load_model(), shared))
    assert all(result.example is each for result, each in zip(results, elements, strict=True))
    assert handler.get_num_bytes(elements) > 0
    return [result.inference for result in results]


@pytest.mark.parametrize("batch_size", [None, 1, 2])
@pytest.mark.parametrize(
    "wrap", [records.encode_example, dict, lambda features: np.float32(features["x"])]
)
def test_an_element_is_an_example_a_mapping_or_an_array(wrap, batch_size):
    handler = ModelHandler(compile_model(batch_size, ["scaled"]))
    elements = [wrap({"x": [number, 0.5]}) for number in range(3)]
    assert np.array_equal(infer(handler, elements, scale=2), [[0, 1], [2, 1], [4, 1]])


def test_features_may_be_given():
    features = {"x": records.Fixed("float32", (2,), 7, key="other")}
    handler = ModelHandler(compile_model(outputs=["negated"]), features=features)
    elements = [records.encode_example({"other": [1.0, 2.0]}), b""]
    assert np.array_equal(infer(handler, elements), [[-1, -2], [-7, -7]])


def test_a_mistake_is_named():
    module = compile_model()
    with pytest.raises(graft.Error, match="choose one with function="):
        ModelHandler(module, function="absent")
    with pytest.raises(records.RecordError, match="feature 'x': it is missing"):
        infer(ModelHandler(module), [b""], scale=1)
    with pytest.raises(graft.Error, match="input 'x' has the shapes"):
        infer(ModelHandler(module), [{"x": [1, 2]}, {"x": [1]}], scale=1)
    with pytest.raises(graft.Error, match="input 'scale:0' is missing"):
        infer(ModelHandler(module), [{"x": [1, 2]}])
