"""Loops, branches, arrays and variables in traced functions."""

import importlib.util
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from oracle import normal
from traced import Exported, assert_close, check

import graft
from graft import TensorArray, TensorSpec, while_loop

ROOT = Path(__file__).resolve().parents[2]
Pair = namedtuple("Pair", "low high")


def test_power_of_two():
    def power_of_two(x):
        return graft.while_loop(lambda n, p: n > 0, lambda n, p: (n - 1, p * 2), (x, 1.0))[1]

    check(power_of_two, lambda n: 2.0**n, (10,), (0,))


def test_nested_state_captures_and_limits(target):
    def function(x, limit):
        def body(state):
            low, high = state["pair"]
            inner = while_loop(lambda j, y: j < state["i"], lambda j, y: (j + 1, y + x), (0, high))
            return {"pair": Pair(low + x.sum(), inner[1]), "none": None, "i": state["i"] + 1}

        first = {"i": 0, "pair": Pair(0, x), "none": None}
        last = while_loop(lambda state: state["i"] < 4, body, first, maximum_iterations=limit)
        assert isinstance(last["pair"], Pair)
        return last

    def reference(x, limit):
        trips = min(limit, 4)
        return {"i": trips, "pair": Pair(x.sum() * trips, x * (1 + trips * (trips - 1) // 2))}

    check(function, reference, (normal(20), 9), (normal(3), 2), (normal(3), 0), target=target)


def test_shapes_are_inferred_or_declared(target):
    def function(x, count):
        def body(i, rows, kept, swapped):
            return i + 1, graft.concatenate([rows, x * i]), kept * 2, swapped.T

        results = [
            while_loop(lambda i, *_: i < count, body, (0, x, x, x), invariants)[1:]
            for invariants in (None, (None, (None, None), TensorSpec((1, 30)), None))
        ]
        assert [y.shape for y in results[0]] == [(None, 30), (1, 30), (None, None)]
        assert results[1][0].shape == (None, None)
        return results

    def reference(x, count):
        rows = np.concatenate([x, *(x * i for i in range(count))])
        return [(rows, x * 2**count, x.T if count % 2 else x)] * 2

    signature = [TensorSpec((1, 30)), TensorSpec((), int)]
    calls = (normal(1, 30), 3), (normal(1, 30), 0)
    traced = check(function, reference, *calls, target=target, input_signature=signature)
    assert len(traced.graph.functions) == 4


def test_branches(target):
    def function(x, n):
        checked = graft.cond(n < 2, lambda y: (y[n], {"k": 1}), lambda y: (0, {"k": 2.5}), x)
        sized = graft.cond(x.sum() > 0, lambda: x[:1], lambda: graft.tile(x, 2))
        return checked, sized, graft.switch_case(n, [graft.sin, graft.cos, graft.exp], x)

    def reference(x, n):
        checked = (x[n], {"k": 1.0}) if n < 2 else (0.0, {"k": 2.5})
        sized = x[:1] if x.sum() > 0 else np.tile(x, 2)
        return checked, sized, [np.sin, np.cos, np.exp][min(n, 2)](x)

    x = abs(normal(20))
    check(function, reference, (x, 0), (-x, 1), (x, 99), target=target)


def test_scan_and_map(target):
    def function(x, y):
        return (
            graft.scan(lambda total, row: total + row, x),
            graft.scan(graft.maximum, x, reverse=True),
            graft.scan(lambda s, row: (s[0] + row[0].sum() * row[1], 7), (x, y), (0, 1.0)),
            graft.map_fn(lambda row: {"outer": graft.map_fn(lambda v: v * row, row), "n": 1}, x),
        )

    def reference(x, y):
        return (
            x.cumsum(0),
            np.maximum.accumulate(x[::-1])[::-1],
            ((x.sum(1) * y).cumsum(), np.full(len(x), 7.0)),
            {"outer": x[:, :, None] * x[:, None], "n": np.ones(len(x), int)},
        )

    calls = (normal(4, 20), normal(4)), (normal(1, 2), normal(1))
    traced = check(function, reference, *calls, target=target)
    with pytest.raises(graft.Error, match="elems differ in their first sizes: 4 5"):
        traced(normal(4, 2), normal(5))


def test_no_rows_give_no_rows():
    def function(x):
        return graft.map_fn(graft.sum, x), graft.scan(graft.add, x, x.sum(0))

    check(function, lambda x: (x.sum(1), x), (normal(0, 3),))


def test_tensor_arrays(target):
    def function(x):
        count = graft.size(x, 0)

        def body(i, ragged, sparse, sums):
            ragged = graft.cond(x[i, 0] > 0, lambda: ragged.append(x[i, :i]), lambda: ragged)
            return i + 1, ragged, sparse.write(2 * i, x[i, 0]), sums.append(sums.read(i) + x[i])

        arrays = (
            TensorArray(float).append(x[0]),
            TensorArray(float, dynamic_size=True),
            TensorArray(float, 1).write(0, x[0] * 0),
        )
        _, ragged, sparse, sums = while_loop(lambda i, *_: i < count, body, (0, *arrays))
        rows = TensorArray(float).unstack(x)
        return ragged.concat(), ragged.size(), sparse.stack(), sums.stack(), rows.gather([1, 0])

    def reference(x):
        ragged = [x[0], *(row[:i] for i, row in enumerate(x) if row[0] > 0)]
        sparse = np.stack([x[:, 0], x[:, 0] * 0], 1).ravel()[:-1]
        sums = np.concatenate([x[:1] * 0, x.cumsum(0)])
        return np.concatenate(ragged), len(ragged), sparse, sums, x[[1, 0]]

    check(function, reference, (normal(6, 20),), (normal(2, 3),), target=target)


def test_variables_keep_the_program_order(target):
    total, calls = graft.Variable(np.ones(20, np.float32), name="total"), graft.Variable(0)

    def function(x, count):
        def body(i, seen):
            before = total * 1
            total.assign(total * 2)
            graft.cond(i % 2 == 0, lambda: total.assign_add(x))
            return i + 1, seen + before - total.read_value()

        first = total.read_value()
        seen = while_loop(lambda i, _: i < count, body, (0, graft.zeros(20)))[1]
        last = total.read_value()
        total.assign_sub(1)
        calls.assign_add(1)
        return first, seen, last, calls

    def reference(value, x, count, number):
        first = value.copy()
        for i in range(count):
            value[:] = value * 2 + x * (i % 2 == 0)
        last = value.copy()
        value -= 1
        return first, first - last, last, number

    traced, x, value = graft.function(function, target=target), normal(20), total.numpy()
    exported = Exported(traced.trace(x, 0))
    for number, count in enumerate([3, 0, 2], 1):
        wanted = reference(value, x, count, number)
        assert_close(traced(x, count), wanted)
        assert_close(exported(x, count), wanted)
        assert_close(total.numpy(), value)
    assert calls.numpy() == 3


def test_a_loop_may_run_for_its_effects_alone():
    log = graft.Variable(np.zeros(0, np.int32), shape=[None])

    @graft.function
    def fill(limit):
        def body():
            log.assign(graft.concatenate([log, [log.size]]))
            graft.check(log.size < 6, "the log is full:", log)
            return ()

        while_loop(lambda: log.size < limit, body, ())

    assert fill(3) is None
    assert log.numpy().tolist() == [0, 1, 2]
    with pytest.raises(tf.errors.InvalidArgumentError, match="the log is full"):
        Exported(fill.trace())(9)
    with pytest.raises(graft.Error, match=r"the log is full: \[0 1 2"):
        fill(9)
    assert log.numpy().tolist() == [0, 1, 2]


def test_ops_add_nodes_to_a_loaded_graph(target):
    with tf.Graph().as_default() as original:
        x = tf.compat.v1.placeholder(tf.float32, [None, 20], "x")
        tf.nn.relu(x, "y")
    graph = graft.Graph.load(original)
    x, y = graph.get_tensor_by_name("x:0"), graph.get_tensor_by_name("y:0")
    halve = graft.function(lambda v: v / 2)
    small = while_loop(lambda v: v.max() > 0.1, halve, y)
    z = graft.identity(graft.where(x == y, small, -1)[:, ::2], name="z")
    assert z.shape == (None, 10)
    assert x != y and x in [y, x]

    value = normal(3, 20)
    wanted = np.where(value >= 0, value / 2 ** np.ceil(np.log2(value.max() * 10)), -1)[:, ::2]
    assert_close(graft.compile(graph, outputs="z", target=target)(value), wanted)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(graph.as_graph_def(), name="")
        assert_close(session.run("z:0", {"x:0": value}), wanted)


def search_with_lists(model, width, max_length):
    beams = [([0], 0.0, np.zeros(len(model.recurrence)))]
    while len(beams[0][0]) <= max_length and any(words[-1] != 1 for words, _, _ in beams):
        candidates = []
        for words, score, state in beams:
            state = np.tanh(model.embedding[words[-1]] + state @ model.recurrence)
            logits = state @ model.projection
            logs = (
                {1: 0} if words[-1] == 1 else dict(enumerate(logits - np.logaddexp.reduce(logits)))
            )
            candidates += [([*words, word], score + log, state) for word, log in logs.items()]
        beams = sorted(candidates, key=lambda beam: -beam[1])[:width]
    return np.array([words[1:] for words, _, _ in beams]), np.array([s for _, s, _ in beams])


def test_the_beam_search_example(target, capsys, monkeypatch):
    spec = importlib.util.spec_from_file_location("beam_search", ROOT / "examples/beam_search.py")
    example = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(example)
    calls = [
        (example.make_model(12, 8), 4, 10),
        (example.make_model(5, 3, seed=1), 7, 2),
        (example.make_model(4, 2, seed=2), 2, 20),
    ]
    lengths = [search_with_lists(*call)[0].shape[1] for call in calls]
    assert lengths[0] < 10 and lengths[1] == 2
    check(example.beam_search, search_with_lists, *calls, target=target, tolerance=1e-4)

    if target == "cpu":
        monkeypatch.setattr("sys.argv", ["beam_search.py"])
        example.main()
        best = capsys.readouterr().out.splitlines()[0].split()[1:]
        assert list(map(int, best)) == search_with_lists(*calls[0])[0][0].tolist()
