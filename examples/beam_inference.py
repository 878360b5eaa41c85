"""Runs a module over TFRecord files with Apache Beam, and writes each Example with its results.

usage: beam_inference.py MODULE PATTERN PREFIX [Beam's options]
"""

import sys

import apache_beam as beam
from apache_beam.ml.inference.base import PredictionResult, RunInference

import graft.beam
from graft import records


def add_results(result: PredictionResult) -> bytes:
    """A runner keeps no order, so the results stay with their Example."""
    outputs = result.inference
    named = outputs if isinstance(outputs, dict) else {"inference": outputs}
    return records.encode_example(records.decode_example(result.example) | named)


def main(module: str, pattern: str, prefix: str, *options: str) -> None:
    with beam.Pipeline(argv=list(options)) as pipeline:
        (
            pipeline
            | beam.io.ReadFromTFRecord(pattern)
            | RunInference(graft.beam.ModelHandler(module, threads=1))
            | beam.Map(add_results)
            | beam.io.WriteToTFRecord(prefix)
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
