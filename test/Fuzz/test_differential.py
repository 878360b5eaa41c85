"""The differential fuzzer finds nothing on a short run, and does find the faults that we plant."""

import functools
import itertools
import os
import signal

import pytest
from differential.campaign import Campaign
from differential.generate import generate
from differential.worker import Worker


def test_random_programs_agree_with_tensorflow():
    with Worker() as worker:
        campaign = Campaign(worker)
        reports = [report for seed in range(40) if (report := campaign.run(seed))]
    assert not reports, "\n".join(reports)
    compared = campaign.counts["calls equal"] + campaign.counts["calls equal but for rounding"]
    assert compared > 0.8 * campaign.counts.total()


def nodes(graph_def):
    return itertools.chain(graph_def.node, *(each.node_def for each in graph_def.library.function))


def turn_scans(graph_def):
    for node in nodes(graph_def):
        if node.op == "Cumsum":
            node.attr["reverse"].b ^= True


def test_a_planted_fault_is_found_and_shrunk():
    def has_scan_in_a_loop(seed):
        source = generate(seed).render()
        return "def body" in source and "        " in source.split("tf.cumsum")[0].split("\n")[-1]

    with Worker(tamper=turn_scans) as worker:
        campaign = Campaign(worker)
        seeds = itertools.islice(filter(has_scan_in_a_loop, itertools.count()), 5)
        report = next(filter(None, map(campaign.run, seeds)))
        assert worker.run(report).finding.kind == "values"
    statements = [line for line in report.splitlines() if " = " in line and line[0] == " "]
    assert len(statements) == 1 and "tf.cumsum" in statements[0], report
    with Worker() as worker:
        assert worker.run(report).finding is None


def swap(old, new, graph_def):
    for node in nodes(graph_def):
        if node.op == old:
            node.op = new


def one_result(expression):
    return f"""
feeds = dict(x=Feed("float32", (None,), "short", [(50,)]))
case = Case(lambda x: [{expression}], feeds, seeds=[0], targets=["cpu"])
"""


@pytest.mark.parametrize(
    ("expression", "old", "new", "kind"),
    [
        ("rounded(tf.tanh(x))", "", "", None),
        ("arithmetic(x + 2**-10 * tf.floor(x))", "Floor", "Ceil", "values"),
        ("rounded(rounded(tf.tanh(x)) + 1e-4 * tf.floor(x))", "Floor", "Ceil", "values"),
        ("tf.where(tf.floor(x) > 0)", "Floor", "Ceil", "shape"),
        ("tf.debugging.check_numerics(tf.sqrt(x), '')", "Sqrt", "Abs", "missed error"),
        ("tf.debugging.check_numerics(abs(x), '')", "Abs", "Sqrt", "needless error"),
        ("abs(x)", "Abs", "Dawsn", "refusal"),
    ],
)
def test_kinds_of_finding(expression, old, new, kind):
    with Worker(tamper=functools.partial(swap, old, new)) as worker:
        finding = worker.run(one_result(expression)).finding
    assert (finding and finding.kind) == kind


def crash_or_hang(graph_def):
    ops = {node.op for node in graph_def.node}
    if "Sin" in ops:
        os.kill(os.getpid(), signal.SIGKILL)
    while "Cos" in ops:
        pass


def test_a_run_outlives_a_crash_and_a_hang():
    with Worker(seconds=2, tamper=crash_or_hang) as worker:
        crash, hang, none = (worker.run(one_result(f"tf.{op}(x)")) for op in ("sin", "cos", "abs"))
    assert (crash.finding.kind, hang.finding.kind, none.finding) == ("crash", "hang", None)
    assert none.counts["calls equal"] == 1
