"""Variables within one graph: their order, their ops, and what lasts between calls."""

import inspect

import numpy as np
import pytest
import tensorflow as tf
from oracle import integers, normal, spec, v1

import graft

pytestmark = pytest.mark.filterwarnings("ignore:.*starts from its initializer")

raw = tf.raw_ops
both_kinds = pytest.mark.parametrize("resource", [False, True], ids=["reference", "resource"])


def variable(value, resource=True, **options):
    return v1.Variable(value, use_resource=resource, **options)


def initialize(program):
    """Does for TensorFlow what loading the module does."""
    with program.session.graph.as_default():
        program.session.run(v1.global_variables_initializer())
    return program


def after(*dependencies):
    return tf.control_dependencies(dependencies)


@both_kinds
def test_reads_see_the_assignments_that_they_wait_for(build, resource):
    def function(x):
        v = variable(normal(40), resource)
        with after(v.initializer):
            first = v.read_value() * 1.5
        with after(first):
            added = v.assign_add(x)
        with after(added):
            second = v.read_value() * 2
        with after(second), after(v.assign_sub(second)):
            return first, second, v.read_value() + 1

    program = build(function, spec(None))
    program.check(normal(40, seed=1))
    program.check(normal(40, seed=2))
    program.check_fails(normal(39), match=r"AssignAdd.*sizes 40 and 39")
    assert program.module.variables == ()


def test_a_copy_of_a_reference_shares_its_memory(build):
    def function(x):
        v = variable(normal(40), resource=False)
        copy = tf.identity(v)
        with after(copy), after(v.assign_add(x)):
            return v * 2, tf.identity(copy)

    initialize(build(function, spec(40))).check(normal(40, seed=1))


def test_loops_and_branches_assign(build, frames):
    def function(rows):
        total, peak = variable(np.zeros(20, np.float32)), variable(0)

        def body(i):
            def count():
                with after(peak.assign_add(1), total.assign_sub(tf.ones(20))):
                    return tf.constant(1)

            with after(total.assign_add(rows[i])):
                step = tf.cond(rows[i, 0] > 0, count, lambda: tf.constant(1))
            return i + step

        trips = v1.while_loop(lambda i: i < tf.shape(rows)[0], body, [0], parallel_iterations=1)
        with after(trips):
            return total.read_value(), peak.read_value()

    program = initialize(build(function, spec(None, 20), frames=frames))
    for count in 7, 0, 3:
        program.check(normal(count, 20))


@both_kinds
def test_nested_frames_scatter(build, resource):
    def function(x):
        sums = variable(normal(20), resource)

        def count_to(limit, body):
            return v1.while_loop(lambda i: i < limit, body, [0], parallel_iterations=1)

        def inner(j):
            with after(v1.scatter_add(sums, j, x[j])):
                return j + 1

        def outer(i):
            with after(count_to(i, inner)):
                return i + 1

        with after(count_to(5, outer)):
            return sums.read_value() * 2

    program = initialize(build(function, spec(20), frames=True))
    program.check(normal(20, seed=1))
    program.check(normal(20, seed=2))


def test_a_condition_assigns(build):
    @tf.function
    def count(x, v):
        while v.assign_add(1) % 4 > 0:
            x *= 2
        return x, v.read_value()

    program = initialize(build(lambda x: count(x, variable(1)), spec(30)))
    program.check(normal(30))
    program.check(normal(30))


def test_branches_assign_different_references(build):
    def function(x, which):
        a, b = variable(normal(20), resource=False), variable(-normal(20), resource=False)
        chosen = tf.cond(which, lambda: a.assign_add(x), lambda: b.assign_sub(x)) * 1.5
        with after(chosen):
            return chosen, a + b

    program = initialize(build(function, spec(20), spec(dtype=bool), frames=True))
    for which in True, False, False:
        program.check(normal(20, seed=1), np.bool_(which))


@both_kinds
def test_a_variable_grows_from_call_to_call(build, resource):
    def function(x):
        history = variable(normal(1, 20), resource, shape=[None if resource else 1, 20])
        longer = tf.concat([history, x], 0)
        return history.assign(longer) if resource else v1.assign(history, longer, False)

    program = initialize(build(function, spec(None, 20)))
    for count in 2, 0, 50:
        program.check(normal(count, 20))


def test_the_first_call_initializes(build):
    def function(x, create):
        v = raw.VarHandleOp(dtype=tf.float32, shape=[None], shared_name="late")

        def assign():
            with after(raw.AssignVariableOp(resource=v, value=x)):
                return tf.constant(True)

        was_set = raw.VarIsInitializedOp(resource=v)
        with after(was_set):
            done = tf.cond(create, assign, lambda: tf.constant(False))
        with after(done):
            return was_set, raw.ReadVariableOp(resource=v, dtype=tf.float32) * 2

    program = build(function, spec(None), spec(dtype=bool))
    program.check_fails(normal(3), np.False_, match="'late' has no value")
    program.check(normal(30), np.True_)
    program.check(normal(3), np.False_)


def test_temporary_variables(build):
    def function(x):
        def add(y, name):
            temporary = raw.TemporaryVariable(shape=[30], dtype=tf.float32, var_name=name)
            temporary = v1.assign_add(v1.assign(temporary, y), x)
            return raw.DestroyTemporaryVariable(ref=temporary, var_name=name)

        return add(add(x * x, "first"), "second")

    program = build(function, spec(30))
    program.check(normal(30))
    assert program.module.variables == ()


@both_kinds
def test_count_up_to(build, resource):
    def function(x):
        return x * tf.cast(variable(1, resource).count_up_to(3), tf.float32)

    program = initialize(build(function, spec(30)))
    program.check(normal(30))
    program.check(normal(30))
    program.check_fails(normal(30), match=r"CountUpTo.*limit of 3")


def test_gathers(build):
    def function(rows):
        v = variable(normal(3, 5, 4))
        return (
            v.sparse_read(rows % 3),
            v.gather_nd(rows % 3),
            raw.ResourceGather(resource=v.handle, indices=rows, dtype=tf.float32, batch_dims=1),
            raw.VariableShape(input=v.handle, out_type=tf.int64),
        )

    initialize(build(function, spec(3, 2, dtype=np.int32))).check(integers(0, 5, 3, 2))


@both_kinds
def test_scatters(build, resource):
    def function(rows, updates):
        results = []

        def apply(update):
            v = variable(normal(5, 8), resource)
            with after(update(v)):
                results.append(v.read_value())

        for kind in "add", "sub", "mul", "div", "min", "max", "update":
            scatter = getattr(v1, f"scatter_{kind}")
            apply(lambda v, scatter=scatter: scatter(v, rows, updates))
            apply(lambda v, scatter=scatter: scatter(v, rows, 1.5))
        for kind in "add", "sub", "update":
            scatter = getattr(v1, f"scatter_nd_{kind}")
            apply(lambda v, scatter=scatter: scatter(v, rows[..., None], updates))
        apply(lambda v: v[1::2, ::-1].assign(updates[0]))
        apply(lambda v: v[rows[0, 0], 2].assign(7.0))
        return tf.stack(results)

    program = initialize(build(function, spec(None, 2, dtype=np.int32), spec(None, 2, 8)))
    program.check(np.int32([[3, 0], [3, 4]]), normal(2, 2, 8))
    program.check(np.int32([[1, 2]]), normal(1, 2, 8))
    program.check_fails(np.int32([[1, 5]]), normal(1, 2, 8), match="Scatter.*5")


# Each op's variables after the first, and the options that change its formula.
OPTIMIZERS = {
    "AdaMax": ("m v", {}),
    "Adadelta": ("accum accum_update", {}),
    "Adagrad": ("accum", {"update_slots": False}),
    "AdagradV2": ("accum", {}),
    "Adam": ("m v", {"use_nesterov": True}),
    "AdamWithAmsgrad": ("m v vhat", {}),
    "CenteredRMSProp": ("mg ms mom", {}),
    "Ftrl": ("accum linear", {"multiply_linear_by_lr": True}),
    "FtrlV2": ("accum linear", {}),
    "GradientDescent": ("", {}),
    "KerasMomentum": ("accum", {"use_nesterov": True}),
    "Momentum": ("accum", {"use_nesterov": True}),
    "ProximalAdagrad": ("accum", {}),
    "ProximalGradientDescent": ("", {}),
    "RMSProp": ("ms mom", {}),
}
SCALARS = {
    **{"alpha": 0.3, "lr": 0.3, "lr_power": -0.4, "l1": 0.2, "l2": 0.1, "l2_shrinkage": 0.05},
    **{"beta1": 0.8, "beta2": 0.9, "beta1_power": 0.6, "beta2_power": 0.7},
    **{"epsilon": 0.01, "momentum": 0.5, "rho": 0.75},
}


def apply_all(form, **given):
    """Runs each optimizer that has this form, and returns all their variables."""
    results = []
    for name, (slots, options) in OPTIMIZERS.items():
        op = getattr(raw, form + name, None)
        for chosen in ({}, options)[: 2 if options else 1] if op else ():
            starts = {slot: abs(normal(6, 3)) + 0.5 for slot in ["var", *slots.split()]}
            if "mg" in starts:
                starts["mg"] /= 8
            variables = {slot: variable(x, "Resource" in form) for slot, x in starts.items()}
            handles = {slot: v.handle if "Resource" in form else v for slot, v in variables.items()}
            values = SCALARS | given | handles | chosen
            names = inspect.signature(op).parameters
            with after(op(**{key: values[key] for key in names if key in values})):
                results += [v.read_value() for v in variables.values()]
    return tf.stack(results)


@pytest.mark.parametrize("form", ["Apply", "ResourceApply"])
def test_optimizers(build, form):
    program = initialize(build(lambda x: apply_all(form, grad=x, delta=x), spec(6, 3)))
    program.check(normal(6, 3, seed=1))
    program.check(normal(6, 3, seed=2))


@pytest.mark.parametrize("form", ["SparseApply", "ResourceSparseApply"])
def test_sparse_optimizers(build, form):
    def function(x, rows):
        return apply_all(form, grad=x, indices=rows)

    program = initialize(build(function, spec(None, 3), spec(None, dtype=np.int32)))
    program.check(normal(3, 3), np.int32([4, 0, 2]))
    program.check(normal(0, 3), np.int32([]))
    with pytest.raises(graft.Error, match="an index is repeated"):
        program.run(normal(2, 3), np.int32([1, 1]))


def test_a_training_op_runs_for_its_effect(target, tmp_path):
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [None, 20], "x")
        weights = variable(normal(20, 4), resource=False)
        loss = tf.reduce_mean(tf.square(x @ weights - 1), name="loss")
        step = v1.train.AdamOptimizer(0.1).minimize(loss, name="train")
        session = v1.Session()
        session.run(v1.global_variables_initializer())
    path = tf.io.write_graph(graph, str(tmp_path), "graph.pb", as_text=False)
    with pytest.raises(graft.Error, match=r"write \^train to run it"):
        graft.compile(path, outputs="train")
    with pytest.warns(match="starts from its initializer, like 4 more"):
        module = graft.compile(path, outputs=["loss", "^train"], target=target)
    for seed in range(4):
        batch = normal(8, 20, seed=seed)
        assert module(batch) == pytest.approx(session.run([loss, step], {x: batch})[0], rel=1e-4)


def test_refusals(tmp_path):
    def compile(function):
        with tf.Graph().as_default() as graph:
            tf.identity(function(v1.placeholder(bool, [])), "y")
        return graft.compile(tf.io.write_graph(graph, str(tmp_path), "graph.pbtxt"), outputs="y")

    with pytest.raises(graft.Error, match=r"'w' has no value.*--checkpoint"):
        compile(lambda _: variable(tf.random.normal([3]), name="w") * 2)

    def choose(which):
        a, b = variable(1.0, name="a"), variable(2.0)
        handle = tf.cond(which, lambda: a.handle, lambda: b.handle)
        return raw.ReadVariableOp(resource=handle, dtype=tf.float32)

    with pytest.raises(graft.Error, match=r"cond.*variable 'a' is not known until run time"):
        compile(choose)
