"""Calling a graft.function: what is traced when, and what it hands out."""

import copy
import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import graft
from graft import TensorSpec


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def test_traces_once_for_each_dtype_and_rank():
    traces = []

    @graft.function
    def double(x):
        traces.append((x.dtype.name, x.shape))
        return x * 2

    for x in (ones(2), ones(5), [1.5, 2], ones(2, 3), ones(3, dtype=np.int64), ones(1), 4, 5):
        assert double(x).tolist() == (np.asarray(x) * 2).tolist()
    assert double(x=ones(3)[::2]).tolist() == [2, 2]
    assert traces == [
        ("float32", (None,)),
        ("float32", (None, None)),
        ("int64", (None,)),
        ("int32", ()),
    ]


def test_a_python_float_is_as_wide_as_the_arrays_beside_it():
    scale = graft.function(lambda x, factor: x * factor)
    assert scale(ones(1, dtype=np.float64), 0.1).tolist() == [0.1]
    assert scale(ones(1), 0.1).dtype == np.float32


def test_an_input_signature_fixes_and_checks_the_arguments():
    @graft.function(input_signature=[{"x": TensorSpec((None, 2)), "n": TensorSpec((), np.int64)}])
    def weigh(given, offset=0):
        first, second = given["x"].T
        return first * given["n"] + second + offset

    assert list(map(str, weigh.module.inputs)) == [
        "given_x:0: float32[?, 2]",
        "given_n:0: int64[]",
    ]
    assert weigh({"n": 3, "x": [[1, 2]]}).tolist() == [5]
    assert weigh({"n": 3, "x": [[1, 2]]}, offset=0.5).tolist() == [5.5]
    with pytest.raises(graft.Error, match="given_x"):
        weigh({"n": 3, "x": ones(1, 3)})
    with pytest.raises(TypeError, match="given must be a dict with the keys 'n', 'x'"):
        weigh({"x": ones(1, 2)})
    with pytest.raises(ValueError, match=r"given\['x'\] must have the shape \(None, 2\)"):
        graft.function(lambda: weigh({"n": 1, "x": graft.ones((1, 3))}))()


def test_static_arguments_are_part_of_the_program():
    traces = []

    @graft.function(static="axis")
    def combine(x, axis, how, then=None):
        traces.append((axis, how))
        y = getattr(x, how)(axis)
        return then(y) if then else y

    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    for _ in range(2):
        assert combine(x, 0, "sum").tolist() == [3, 5, 7]
        assert combine(x, (0, 1), "sum").tolist() == 15
        assert combine(x, 0, "max", then=graft.negative).tolist() == [-3, -4, -5]
    assert len(traces) == 3
    with pytest.raises(TypeError, match="hashable"):
        combine(x, 0, {"sum"})


@dataclasses.dataclass(frozen=True)
class Layer:
    weights: np.ndarray
    label: str


def test_arguments_and_results_nest():
    @graft.function
    def apply(layers, *rest, **named):
        return {"layers": [Layer(each.weights + rest[0], None) for each in layers]}, named, None

    changed, named, nothing = apply([Layer(ones(2), "a"), Layer(ones(1), "b")], 2, flag=True)
    assert [each.weights.tolist() for each in changed["layers"]] == [[3, 3], [3]]
    assert named == {"flag": True} and nothing is None


def test_each_object_has_its_own_method():
    class Counter:
        def __init__(self, start):
            self.count = graft.Variable(start)

        @graft.function(input_signature=[TensorSpec((), int)])
        def add(self, step):
            self.count.assign_add(step)
            return self.count

    first, second = Counter(0), Counter(100)
    assert [first.add(1), second.add(2), first.add(3)] == [1, 102, 4]


def test_scopes_shape_the_graph():
    @graft.function
    def inner(x):
        return graft.exp(x)

    @graft.function
    def outer(x):
        first = graft.check(x > 0, "not positive")
        with graft.name_scope("block"), graft.device("/cpu:0"), graft.control_dependencies([first]):
            y = inner(x)

        def body(v):
            with graft.control_dependencies([y]):
                return v + 1

        return {"z": graft.while_loop(lambda v: v < 3, body, x, name="count")}

    trace = outer.trace(TensorSpec(()))
    exp = trace.graph.get_operation_by_name("block/inner/Exp")
    assert exp.device == "/cpu:0"
    assert [each.type for each in exp.control_inputs] == ["Assert"]
    assert exp in trace.graph.get_operation_by_name("count").control_inputs
    assert [each.name for each in (*trace.inputs, *trace.outputs)] == ["x:0", "output_z:0"]
    assert sorted(trace.graph.functions) == ["count_body", "count_cond"]
    assert trace.compile()(0.5) == 3.5


def test_options_reach_the_compiler():
    assert graft.function(graft.exp, threads=3).trace(ones(2)).compile().threads == 3
    with pytest.raises(graft.Error, match="gave nan"):
        graft.function(graft.log, check_numerics=True)(-ones(2))
    with pytest.raises(TypeError, match="no option 'traget'"):
        graft.function(graft.exp, traget="cpu")


def test_functions_share_variables_and_saved_modules_copy_them(tmp_path):
    weights = graft.Variable([1.0, 2.0], name="weights")
    predict = graft.function(lambda x: x * weights)

    @graft.function
    def replace(variable, value):
        variable.assign(value)
        return variable

    value = ones(2) * 3
    replace(weights, value)[:] = value[:] = 0
    assert predict(2).tolist() == [6, 6]
    weights.assign_add([1, 2])
    assert predict(2).tolist() == [8, 10]
    assert np.sum(weights) == 9 and np.asarray(copy.deepcopy(weights)).tolist() == [4, 5]

    predict.module.save(tmp_path / "predict.graft")
    predict.graph.save(tmp_path / "predict.pb")
    weights.assign([0, 0])
    assert graft.load(tmp_path / "predict.graft")(2).tolist() == [8, 10]
    with pytest.warns(match="starts from its initializer"):
        assert graft.compile(tmp_path / "predict.pb")(2).tolist() == [8, 10]


def test_threads_take_turns_to_assign():
    count = graft.Variable(0)

    @graft.function
    def increment():
        count.assign_add(1)
        return count

    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: int(increment()), range(400)))
    assert sorted(seen) == list(range(1, 401))


def test_public_names_are_documented_and_show_no_private_module():
    for module in (graft, graft.editor, graft.linalg, graft.nn, graft.random):
        for name in module.__all__:
            member = getattr(module, name)
            assert member.__doc__, name
            assert not isinstance(member, type) or "._" not in member.__module__, name
