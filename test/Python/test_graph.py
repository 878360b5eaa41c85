"""graft.Graph and its ops and tensors, without TensorFlow."""

import copy
import gc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from small_graphs import add_loop, apply, constant, placeholder

import graft

INPUTS = Path(__file__).parent / "Inputs"


@pytest.fixture
def graph():
    return graft.Graph()


def test_built_graph_compiles_and_survives_each_format(graph, tmp_path):
    x = placeholder(graph, "x", (None, 2))
    y = apply("MatMul", x, constant(graph, np.float32([[1, 2, 3], [4, 5, 6]])), name="y")
    assert (y.shape, y.dtype, y.name) == ((None, 3), np.float32, "y:0")
    graphs = [graph.copy(), graft.Graph.load(graph._write("pb"))]
    for suffix in ["pb", "pbtxt", "mlir", "mlirbc"]:
        graph.save(tmp_path / f"graph.{suffix}")
        graphs.append(graft.Graph.load(tmp_path / f"graph.{suffix}"))
    assert {each._write("pb") for each in graphs} == {graph._write("pb")}
    assert graft.compile(graph, inputs=x, outputs=[y])([[1, 1]]).tolist() == [[5, 7, 9]]


def test_finding_things(graph):
    x = placeholder(graph, "input", (4,))
    split = graph.create_op("Split", [constant(graph, 0, np.int32), x], {"num_split": 2}, "split")
    total = apply("AddN", *split.outputs, split.outputs[0])
    assert graph.get_operation_by_name("split") is split
    assert graph.get_tensor_by_name("split:1") is split.outputs[1] is total.op.inputs[1]
    assert split.outputs[0].consumers() == [total.op]
    assert [op.type for op in graph.get_operations()] == ["Placeholder", "Const", "Split", "AddN"]
    assert (total.op.get_attr("N"), total.op.get_attr("T")) == (3, np.float32)
    with pytest.raises(KeyError, match="did you mean 'input'"):
        graph.get_operation_by_name("inptu")
    with pytest.raises(KeyError, match="2 output"):
        graph.get_tensor_by_name("split:2")
    with pytest.raises(ValueError, match="names a tensor"):
        graph.get_operation_by_name("split:0")
    with pytest.raises(ValueError, match="not the name of a tensor"):
        graph.get_tensor_by_name("split")


def test_scopes(graph):
    first = constant(graph, 1)
    with (
        graph.name_scope("a") as scope,
        graph.device("/cpu:0"),
        graph.control_dependencies([first]),
    ):
        inner = constant(graph, 2).op
        with graph.control_dependencies(None), graph.name_scope(None):
            free = constant(graph, 3).op
    with graph.name_scope("a"):
        again = constant(graph, 4)
    with graph.name_scope(scope):
        assert graph.unique_name("const", mark_as_used=False) == "a/const_1"
    assert (inner.name, inner.device, inner.control_inputs) == ("a/Const", "/cpu:0", [first.op])
    assert (free.name, free.control_inputs, again.name) == ("Const_1", [], "a_1/Const:0")
    assert first.op.control_outputs == [inner]
    with graph.as_default():
        assert graft.get_default_graph() is graph
    assert graft.get_default_graph() is not graph


def test_attributes_of_every_kind(graph):
    attrs = {
        "i": 1,
        "f": 0.5,
        "b": True,
        "s": b"\xff",
        "type": np.dtype(np.uint8),
        "ints": [1, 2],
        "shape": placeholder(graph, "x", (None, 3)).shape,
    }
    arrays = {
        "large": np.arange(5000.0),
        "flags": np.array([True, False]),
        "same": np.ones((2, 2), np.complex64),
        "empty": np.zeros((0, 3), np.int8),
        "words": np.array([b"a", b""], object),
    }
    graph.create_op("Custom", [], attrs | arrays, "op", dtypes=["string"])
    op = graft.Graph.load(graph._write("pb")).get_operation_by_name("op")
    assert {name: op.get_attr(name) for name in attrs} == attrs
    for name, array in arrays.items():
        np.testing.assert_array_equal(op.get_attr(name), array, strict=True)


def test_changed_attribute_changes_shapes_and_values(graph):
    sizes = constant(graph, [2, 6], np.int32)
    y = apply("Neg", apply("Reshape", placeholder(graph, "x", (12,)), sizes))
    rank = apply("Rank", y)
    assert (y.shape, rank.constant_value) == ((2, 6), 2)
    sizes.op.set_attr("value", [2, 2, 3])
    assert (y.shape, rank.constant_value, y.constant_value) == ((2, 2, 3), 3, None)


def test_constant_and_its_dtype_agree(graph):
    op = graph.create_op("Const", [], {"value": np.int8(1)})
    assert op.outputs[0].dtype == np.int8
    with pytest.raises(graft.Error, match="300 does not fit in int8"):
        op.set_attr("value", 300)
    with pytest.raises(ValueError, match="dtype is int8, but its value is float32"):
        op.set_attr("value", np.float32(1))


def test_dtypes_change_together_or_not_at_all(graph):
    cast = apply("Cast", placeholder(graph, "x"), DstT=np.int32)
    y = apply("Neg", cast, name="y")
    with pytest.raises(ValueError, match="'Cast:0' is int64, but this Neg takes int32"):
        cast.op.set_attr("DstT", np.int64)
    assert cast.dtype == np.int32
    with graph.transaction():
        cast.op.set_attr("DstT", np.int64)
        y.op.set_attr("T", np.int64)
    assert y.dtype == np.int64


@pytest.mark.parametrize(
    ("op_type", "names", "attrs", "error", "message"),
    [
        ("AddV2", "xi", {}, ValueError, "'i:0' is int32, but this AddV2 takes float32, as 'x:0'"),
        ("AddV2", "xz", {}, ValueError, r"'x:0' float32\[2\], 'z:0' float32\[3\]"),
        ("AddV2", "x", {}, ValueError, r"takes the inputs \(x, y\), but got 1"),
        ("Cast", "x", {}, ValueError, "needs the attribute 'DstT'"),
        ("LeakyRelu", "x", {"alfa": 1}, ValueError, "did you mean 'alpha'"),
        ("LeakyRelu", "x", {"alpha": "big"}, TypeError, "'alpha' of LeakyRelu is a float"),
        ("Nge", "x", {}, ValueError, "neither an op of TensorFlow nor a library function"),
    ],
)
def test_op_that_does_not_fit_is_not_added(graph, op_type, names, attrs, error, message):
    tensors = {
        "x": placeholder(graph, "x", (2,)),
        "z": placeholder(graph, "z", (3,)),
        "i": placeholder(graph, "i", (2,), np.int32),
    }
    with pytest.raises(error, match=message):
        graph.create_op(op_type, [tensors[name] for name in names], attrs)
    assert len(graph.get_operations()) == 3
    assert graph.unique_name(op_type) == op_type


def test_deleted_op_raises(graph):
    x = placeholder(graph, "x")
    y = apply("Neg", x, name="y")
    graph.add_to_collection("kept", y)
    with pytest.raises(ValueError, match="'x:0' is still used by 'y'"):
        graph.delete(x.op)
    graph.delete(y.op)
    for use in [lambda: y.name, lambda: y.shape, lambda: y.op.inputs, lambda: apply("Abs", y)]:
        with pytest.raises(ValueError, match="the op 'y' was deleted"):
            use()
    assert (x.consumers(), graph.get_collection("kept")) == ([], [])
    assert apply("Abs", x, name="y").name == "y:0"


def test_colocation_goes_with_the_op_that_it_names(graph):
    function = graph.create_function("f")
    for body in (graph, function):
        constant(body, 1, name="near").op.set_attr("_class", ["loc:@x", "loc:@elsewhere"])
    graph.delete(placeholder(graph, "x").op)
    copy = graph.copy()
    assert copy.get_operations()[0].get_attr("_class") == [b"loc:@elsewhere"]
    assert len(copy.functions["f"].get_operations()[0].get_attr("_class")) == 2


def test_transaction_rolls_back_whole(graph):
    x = placeholder(graph, "x")
    y = apply("Neg", x)
    before = graph._write("pb")
    with pytest.raises(ZeroDivisionError), graph.transaction():
        added = apply("Abs", x)
        y.op.set_input(0, added)
        y.op.set_device("/gpu:0")
        graph.delete(y.op)
        function = graph.create_function("f")
        function.set_results([function.add_argument(np.int32)])
        raise ZeroDivisionError
    assert graph._write("pb") == before
    assert added.op.is_deleted
    assert y.op.inputs == (x,)
    with pytest.raises(ValueError, match="the function 'f' was deleted"):
        function.get_operations()


def test_functions_are_graphs(graph):
    cond, body = graph.create_function("f"), graph.create_function("f")
    cond.set_results([apply("Less", cond.add_argument(np.float32, ()), constant(cond, 100))])
    value = body.add_argument(np.float32, ())
    # A capture, which comes after the others.
    cond.add_argument(np.float32)
    factor = body.add_argument(np.float32, (), "factor")
    body.set_results([apply("Mul", value, factor), factor])
    x = placeholder(graph, "x", ())
    loop = graph.create_op("While", [x, constant(graph, 3)], {"cond": cond, "body": body})
    assert graph.functions[loop.get_attr("body")] is body
    assert (body.name, body.arguments, factor.op.type) == ("f_1", [value, factor], "_Arg")
    assert loop.outputs[0].shape == ()
    assert graft.compile(graph, outputs=loop.outputs[0])(1) == 243
    with pytest.raises(ValueError, match=r"'f_1' takes 2 argument\(s\), but got 1"):
        apply("f_1", x)
    with pytest.raises(ValueError, match="still uses the function 'f_1'"):
        graph.delete_function(body)
    with pytest.raises(ValueError, match=r"'x:0' belongs.* from the top to the function 'f_1'"):
        apply("Mul", value, x)


def test_shape_of_a_frame_widens_until_it_holds(graph):
    grow = add_loop(placeholder(graph, "x", (1, 3)), lambda v: apply("Tile", v, twice(v)))
    assert grow.shape == (None, 3)
    keep = add_loop(placeholder(graph, "z", (1, 3)), lambda v: apply("Neg", v), "keep")
    assert keep.shape == (1, 3)


def twice(pivot):
    with pivot.graph.control_dependencies([pivot]):
        return constant(pivot.graph, [2, 1], np.int32)


def test_long_chain_needs_no_recursion(graph):
    y = placeholder(graph, "x", (2,))
    for _ in range(5000):
        y = apply("Neg", y)
    assert graph.copy().get_tensor_by_name(y.name).shape == (2,)


def test_compile_error_shows_the_line_that_made_the_op(graph):
    op = graph.create_op(
        "Reshape",
        [placeholder(graph, "x", (4,)), placeholder(graph, "s", (None,), np.int32)],
        location=("model.py", 7),
    )
    with pytest.raises(graft.Error, match=r"model\.py:7: node 'Reshape'"):
        graft.compile(graph, outputs=op.outputs)


def test_bad_files_raise(tmp_path):
    with pytest.raises(graft.Error, match="cannot read the model"):
        graft.Graph.load(tmp_path / "absent.pb")
    with pytest.raises(graft.Error):
        graft.Graph.load(b"\xff\xff\xff")
    with pytest.raises(graft.Error, match="cannot write"):
        graft.Graph().save(tmp_path / "absent" / "graph.pb")


def test_weights_outlive_the_graph_that_they_were_copied_from():
    graph = graft.Graph()
    constant(graph, np.arange(5000), name="w")
    copy = graph.copy()
    del graph
    gc.collect()
    assert copy.get_tensor_by_name("w:0").constant_value[-1] == 4999


def test_weights_come_back_with_a_rollback(graph):
    weights = constant(graph, np.arange(5000))
    with pytest.raises(ZeroDivisionError), graph.transaction():
        graph.copy()
        graph.delete(weights.op)
        gc.collect()
        raise ZeroDivisionError
    assert weights.constant_value[-1] == 4999


def test_saving_warns_of_a_variable_without_a_value(tmp_path):
    (tmp_path / "in.mlir").write_text("""
        tg.graph producer 2129 {
          %v = tg.node VarHandleOp "v"() {dtype = f32, shape = #tg.shape<>}
              attributes {tg.saved = "it was lost"} : () -> tensor<*x!tg.resource>
        }""")
    with pytest.warns(UserWarning, match="without a value, since it was lost"):
        graft.Graph.load(tmp_path / "in.mlir").save(tmp_path / "out.pb")


def test_tensorflow_is_not_needed():
    script = (
        "import sys; sys.modules['tensorflow'] = None; import graft\n"
        "graph = graft.Graph.load(graft.Graph.load(sys.argv[1]).as_graph_def())\n"
        "assert graph.get_operations()"
    )
    package = Path(graft.__file__).parents[1]
    subprocess.run([sys.executable, "-c", script, INPUTS / "scale.pbtxt"], cwd=package, check=True)


def test_there_is_one_object_for_each_op_and_tensor(graph):
    x = placeholder(graph, "x")
    assert copy.copy(x) is x and copy.copy(x.op) is x.op
    assert copy.deepcopy({x.op: x})[x.op] is x
    for twin in (copy.copy(graph), copy.deepcopy(graph)):
        twin.delete(twin.get_operation_by_name("x"))
    assert graph.get_operations() == [x.op]
    with pytest.raises(TypeError, match="create_op"):
        graft.Operation(graph, 1)
    with pytest.raises(TypeError, match="asarray"):
        graft.Tensor(x.op, 7)
    with pytest.raises(IndexError, match="'x' has 0 input"):
        x.op.set_input(0, x)


def test_the_editor_needs_no_import_of_its_own():
    code = "import graft; assert graft.editor.select_ops(graft.Graph(), positive_filter=True) == []"
    subprocess.run([sys.executable, "-c", code], check=True, env={"PYTHONPATH": ":".join(sys.path)})


def test_an_op_that_raises_adds_no_nodes(graph):
    x, weights = placeholder(graph, "x", (2,)), graft.Variable([1.0, 2.0, 3.0])
    before = graph._write("pb")
    for operand in ([1, 2, 3], weights):
        with pytest.raises(ValueError, match="broadcast"):
            x + operand
    assert graph._write("pb") == before
    assert (x.sum() * weights).shape == (3,)


def test_a_variable_is_not_declared_within_a_frame(graph):
    weight = graft.Variable(1.0)
    add_loop(placeholder(graph, "x"), lambda value: apply("Neg", value, name="step"))
    inside, before = graph.get_tensor_by_name("loop/step:0"), graph._write("pb")
    with pytest.raises(ValueError, match="enters a loop through an Enter"):
        inside * weight
    assert graph._write("pb") == before


def test_a_variable_outlives_its_deleted_uses(graph):
    total = graft.Variable(1.0)
    with graph.as_default():
        total.assign(2.0)
        graph.delete([total.assign(3.0), total.read_value().op])
        assert graft.compile(graph, outputs=total.read_value())() == 2
