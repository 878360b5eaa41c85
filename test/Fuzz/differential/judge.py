"""Runs one program in TensorFlow and in Graft, and compares."""

import collections
import contextlib
import functools
import re
import time

import numpy as np
import tensorflow as tf

import graft

from . import prelude, rounding
from .verdict import Finding, Verdict

v1 = tf.compat.v1

#: Noisy runs to try, in rounds, before a difference counts as wrong.
SAMPLES = (3, 9, 36)


class Reference:
    """The program in TensorFlow, with no optimizer to change its meaning."""

    def __init__(self, case):
        self.graph = tf.Graph()
        (v1.disable_control_flow_v2 if case.frames else v1.enable_control_flow_v2)()
        with self.graph.as_default():
            v1.set_random_seed(0)
            feeds = case.feeds.items()
            self.inputs = [v1.placeholder(x.dtype, x.declared, name) for name, x in feeds]
            self.outputs = [tf.identity(y) for y in case.program(*self.inputs)]
        config = v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=-1)
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
        self.session = v1.Session(graph=self.graph, config=config)

    def run(self, arrays):
        """Returns the results, or the error."""
        try:
            feeds = dict(zip(self.inputs, arrays, strict=True))
            return [np.asarray(y) for y in self.session.run(self.outputs, feeds)]
        except tf.errors.OpError as error:
            if re.search("No OpKernel|No registered", error.message):
                raise TypeError(error.message) from None
            return error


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
        except (ValueError, TypeError, tf.errors.OpError) as error:
            self.verdict.finding = Finding("invalid", "tensorflow", None, summarize(error))
            return self.verdict
        for target in self.case.targets:
            self.verdict.finding = self.verdict.finding or self.check(target, reference, expected)
        return self.verdict

    def check(self, target, reference, expected):
        try:
            with self.stage(f"{target} compiler"):
                module = self.compile(target, reference)
        except graft.Error as error:
            if all(isinstance(each, Exception) for each in expected):
                self.verdict.counts["calls that fail in both"] += len(expected)
                return None
            return Finding("refusal", target, None, str(error))
        for call, (arrays, want) in enumerate(zip(self.case.calls, expected, strict=True)):
            try:
                with self.stage(f"{target} module"):
                    got = module(*arrays)
                got = list(got) if isinstance(got, tuple) else [got]
            except graft.Error as error:
                got = error
            if fault := self.compare(got, want, arrays):
                return Finding(fault[0], target, call, fault[1])
        return None

    def compile(self, target, reference):
        graph_def, path = reference.graph.as_graph_def(), self.folder / "graph.pb"
        if self.tamper:
            self.tamper(graph_def)
        path.write_bytes(graph_def.SerializeToString())
        other_targets_option = "cpu" if target == "vulkan" else "vulkan_profile"
        return graft.compile(
            path,
            inputs=[x.name for x in reference.inputs],
            outputs=[y.name for y in reference.outputs],
            target=target,
            **{name: x for name, x in self.case.options.items() if name != other_targets_option},
        )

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


def mismatch(got, want, samples=None):
    if isinstance(want, Exception):
        return None if isinstance(got, Exception) else ("missed error", summarize(want))
    if isinstance(got, Exception):
        return "needless error", str(got)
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
