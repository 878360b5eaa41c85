"""Runs one program in TensorFlow and in Graft, and compares."""

import collections
import contextlib
import copy
import functools
import re
import time

import numpy as np
import tensorflow as tf

import graft

from . import prelude, rounding
from .reference import Reference, Session
from .verdict import Finding, Verdict

#: Noisy runs to try, in rounds, before a difference counts as wrong.
SAMPLES = (3, 9, 36)

#: Failures that say what TensorFlow cannot do, and not that the program is wrong.
LIMITS = re.compile(
    "not yet support|not supported on CPU|data type is not supported"
    "|fully.defined"  # An empty list's element shape, from writes that never ran
    "|0 was not less than 0"  # The gradient of a mirrored padding beside an empty axis
    "|filter_size does not have enough"  # The gradient of a convolution in groups
)

APPLIES_TO = {
    "cpu": ["cpu"],
    "vulkan_profile": ["vulkan"],
    "max_host_elements": ["cpu", "vulkan"],
    "narrow_int64": ["cpu", "vulkan", "graphdef"],
}


class Trial:
    """`announce` is told each stage, in case it is the last. `tamper` edits Graft's GraphDef."""

    def __init__(self, source, folder, announce, tamper=None):
        self.folder, self.announce, self.tamper = folder, announce, tamper
        self.verdict = Verdict(collections.Counter(), collections.Counter())
        names = dict(vars(prelude))
        exec(source, names)
        self.case = names["case"]

    @contextlib.contextmanager
    def stage(self, name):
        self.announce(name)
        start = time.process_time()
        try:
            yield
        finally:
            self.verdict.seconds[name] += time.process_time() - start

    def run(self):
        try:
            with self.stage("tensorflow"):
                reference = Reference(self.case)
                expected = [reference.run(arrays) for arrays in self.case.calls]
        except (ValueError, TypeError, LookupError, AttributeError, tf.errors.OpError) as error:
            self.verdict.finding = Finding("invalid", "tensorflow", None, summarize(error))
            return self.verdict
        for target in self.case.targets:
            self.verdict.finding = self.verdict.finding or self.check(target, reference, expected)
        return self.verdict

    def check(self, target, reference, expected):
        try:
            with self.stage(f"{target} compiler"):
                run = self.compile(target, reference)
        except graft.Error as error:
            if all(isinstance(each, Exception) for each in expected):
                self.verdict.counts["calls that fail in both"] += len(expected)
                return None
            return Finding("refusal", target, None, str(error))
        for call, (arrays, want) in enumerate(zip(self.case.calls, expected, strict=True)):
            with self.stage(f"{target} module"):
                got = run(arrays)
            if fault := self.compare(got, want, arrays):
                return Finding(fault[0], target, call, fault[1])
        return None

    def compile(self, target, reference):
        """Returns a function like Session.run."""
        graph_def, path = reference.graph_def, self.folder / "graph.pb"
        if self.tamper:
            self.tamper(graph_def := copy.deepcopy(graph_def))
        path.write_bytes(graph_def.SerializeToString())
        options = {k: v for k, v in self.case.options.items() if target in APPLIES_TO[k]}
        options |= reference.request
        if target == "graphdef":
            return Session.of_export(graft.convert(path, **options), reference.request).run
        return functools.partial(call_module, graft.compile(path, target=target, **options))

    @functools.cached_property
    def noisy(self):
        with rounding.noise():
            return Reference(self.case)

    def compare(self, got, want, arrays):
        """Counts a call that agrees. For another, returns the kind of fault and a description."""
        counts, fault = self.verdict.counts, mismatch(got, want)
        if not fault:
            counts["calls that fail in both" if isinstance(got, Exception) else "calls equal"] += 1
            return None
        # TensorFlow's gradient nodes have checks and limits of their own.
        is_own_gradient = self.case.gradients not in (None, "tensorflow")
        if fault[0] == "missed error" and (is_own_gradient or LIMITS.search(want.message)):
            counts["calls beyond TensorFlow"] += 1
            return None
        samples = []
        for count in SAMPLES:
            with self.stage("tensorflow with noise"):
                samples += [self.noisy.run(arrays) for _ in range(count)]
            if any(
                (mismatch(sample, want) or ("",))[0] not in ("", "values") for sample in samples
            ):
                counts["calls whose shapes depend on rounding"] += 1
                return None
            if fault[0] != "values":
                return fault
            if not (fault := mismatch(got, want, samples)):
                counts["calls equal but for rounding"] += 1
                return None
        return fault


def call_module(module, arrays):
    try:
        results = module(*arrays)
    except graft.Error as error:
        return error
    return list(results) if isinstance(results, tuple) else [results]


def mismatch(got, want, samples=None):
    if isinstance(want, Exception):
        return None if isinstance(got, Exception) else ("missed error", summarize(want))
    if isinstance(got, Exception):
        return "needless error", summarize(got)
    for number, (x, y) in enumerate(zip(got, want, strict=True)):
        if (x.dtype, x.shape) != (y.dtype, y.shape):
            return "shape", f"result {number} is {x.dtype}{x.shape}, not {y.dtype}{y.shape}"
    for number, (x, y) in enumerate(zip(got, want, strict=True)):
        wrong = rounding.differ(x, y)
        if samples and wrong.any():
            wrong = rounding.beyond_rounding(x, y, [sample[number] for sample in samples])
        if wrong.any():
            at = tuple(np.argwhere(wrong)[0].tolist())
            where = f"result {number} differs in {wrong.sum()} of {y.shape}"
            return "values", f"{where}: at {at} it is {x[at]}, not {y[at]}"
    return None


def summarize(error):
    """TensorFlow's message, without its stack traces."""
    lines = [line.strip() for line in str(error).split("Original stack trace")[0].splitlines()]
    noise = re.compile(r"File |\[\[|Graph execution error|Detected at|Node: |$")
    return " ".join(line for line in lines if not noise.match(line))[:400]
