"""Past a limit comes a quick refusal, and memory that runs out is an error."""

import resource
import subprocess

import pytest
from small_models import FORMAT_1, ROOT, run_python

import graft

FLOAT, INT64 = "type: DT_FLOAT", "type: DT_INT64"
TRILLION, HUGE = 10**12, [2**32, 2**32]


def node(name, op, *inputs, **attrs):
    entries = "".join(f'attr {{ key: "{key}" value {{ {v} }} }}' for key, v in attrs.items())
    return f'node {{ name: "{name}" op: "{op}" input: {list(inputs)} {entries} }}\n'


def dims(shape):
    return "".join(f"dim {{ size: {size} }}" for size in shape)


def constant(name, shape, values, kind="float"):
    dtype = f"DT_{kind.upper()}"
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {dims(shape)} }} {kind}_val: {values} }}"
    return node(name, "Const", dtype=f"type: {dtype}", value=tensor)


def placeholder(name, shape, dtype=FLOAT):
    return node(name, "Placeholder", dtype=dtype, shape=f"shape {{ {dims(shape)} }}")


def function(name, nodes, result, dtype="DT_FLOAT", arguments="x"):
    inputs = "".join(f'input_arg {{ name: "{each}" type: DT_FLOAT }}' for each in arguments)
    return f"""function {{
        signature {{ name: "{name}" {inputs} output_arg {{ name: "y" type: {dtype} }} }}
        {nodes.replace("node {", "node_def {")} ret {{ key: "y" value: "{result}" }} }}"""


def nested_frames(depth):
    text = placeholder("switch0", [])
    for n in range(1, depth + 1):
        text += (
            node(f"enter{n}", "Enter", f"switch{n - 1}:{int(n > 1)}", frame_name=f's: "{n}"')
            + node(f"merge{n}", "Merge", f"enter{n}", f"next{n}")
            + node(f"more{n}", "LoopCond", f"merge{n}")
            + node(f"switch{n}", "Switch", f"merge{n}", f"more{n}")
            + node(f"exit{n}", "Exit", f"switch{n}")
            + node(f"next{n}", "NextIteration", f"exit{min(n + 1, depth)}")
        )
    return text + node("y", "Identity", "exit1")


def nested_whiles(depth):
    def loop(n):
        functions = {"cond": 'func { name: "more" }', "body": f'func {{ name: "body{n}" }}'}
        return node("y", "While", "x", T=f"list {{ {FLOAT} }}", **functions)

    library = function("more", node("y", "IsNan", "x", T=FLOAT), "y:y:0", "DT_BOOL")
    library += "".join(function(f"body{n}", loop(n + 1), "y:output:0") for n in range(depth))
    return placeholder("x", []) + loop(0) + f"library {{ {library} }}"


def nested_tg_loops(depth):
    """Each halves %v0 until it is at most 1."""
    scalar = "tensor<f32>"
    text = f"func.func @main(%v0: {scalar}) -> {scalar} {{\n"
    text += f"%one = tg.constant dense<1.0> : {scalar}\n%two = tg.add %one, %one : {scalar}\n"
    for n in range(1, depth + 1):
        text += f"""%r{n} = tg.while (%v{n} = %v{n - 1} : {scalar}) {{
            %more = tg.compare gt %v{n}, %one : {scalar}, {scalar} -> tensor<i1>
            tg.condition %more : tensor<i1> }} do {{\n"""
    text += f"%r{depth + 1} = tg.div %v{depth}, %two : {scalar}\n"
    text += "".join(f"tg.yield %r{n + 1} : {scalar} }}\n" for n in range(depth, 0, -1))
    return text + f"return %r1 : {scalar} }}"


def doubling_calls(depth):
    def twice(n):
        return node("a", f"f{n}", "x") + node("b", f"f{n}", "a:y:0")

    library = "".join(function(f"f{n}", twice(n + 1), "b:y:0") for n in range(depth))
    return placeholder("x", []) + node("y", "f0", "x") + f"library {{ {library} }}"


def variable(size):
    return (
        node("v", "VariableV2", dtype=FLOAT, shape=f"shape {{ {dims([size])} }}")
        + constant("ones", [size], 1)
        + node("v/Assign", "Assign", "v", "ones", T=FLOAT)
        + node("y", "AssignAdd", "v", "ones", T=FLOAT)
    )


def size_of_fill(shape):
    return (
        constant("shape", [len(shape)], shape, "int64")
        + constant("one", [], 1)
        + node("full", "Fill", "shape", "one", T=FLOAT, index_type=INT64)
        + node("y", "Size", "full", T=FLOAT, out_type=INT64)
    )


def tg_constant(sizes):
    tensor = f"tensor<{'x'.join(map(str, sizes))}xf32>"
    body = f"%y = tg.constant dense<1.0> : {tensor}\nreturn %y : {tensor}"
    return f"func.func @main() -> {tensor} {{ {body} }}"


REFUSALS = {
    "terabyte.pbtxt": (lambda: constant("y", [TRILLION], [1, 2]), "limited to 512 MiB"),
    "terabyte-of-one.pbtxt": (lambda: constant("y", [TRILLION], 1), "limit of 4 GiB"),
    "terabyte-of-text.pbtxt": (
        lambda: constant("y", [10**6], ["a", "b" * 10**6], "string"),
        "limited to 512 MiB",
    ),
    "terabyte-in-parts.pbtxt": (
        lambda: "".join(constant(f"c{n}", [25 * 10**6], [1, 2]) for n in range(10_000)),
        "limited to 512 MiB",
    ),
    "terabyte-variable.pbtxt": (lambda: variable(TRILLION), "limit of 4 GiB"),
    "terabyte.mlir": (lambda: tg_constant([TRILLION]), "limit of 4 GiB"),
    "frames.pbtxt": (lambda: nested_frames(10_000), "loops nest more than 128 deep"),
    "whiles.pbtxt": (lambda: nested_whiles(10_000), "calls nest more than 128 deep"),
    "loops.mlir": (lambda: nested_tg_loops(10_000), "nest more than 1000 deep"),
    "fewer-loops.mlir": (lambda: nested_tg_loops(257), "nest more than 256 deep"),
    "type.mlir": (lambda: "!a = " + "tuple<" * 100_000, "nest more than 1000 deep at line 1"),
    "messages.pbtxt": (lambda: "node { " + "attr { value { func { " * 10_000, "truncated"),
    "calls.pbtxt": (lambda: doubling_calls(100), "expand to over 1000000 nodes"),
    "nodes.pb": (lambda: "\n\3\x12\1A" * 2_000_001, "more nodes than the limit of 2000000"),
    "outputs.pbtxt": (
        lambda: "".join(node(n, "Unpack", num="i: 65536") for n in range(10_000)),
        "more outputs than the limit of 10000000",
    ),
    "custom-outputs.pbtxt": (
        lambda: "".join(node(n, "Custom", f"{n}:65535") for n in range(10_000)),
        "more outputs than the limit of 10000000",
    ),
    "rank.pbtxt": (
        lambda: placeholder("x", [1] * 255) + node("y", "Neg", "x", T=FLOAT),
        "rank 255, which is over the limit of 254",
    ),
    "computed-rank.pbtxt": (
        lambda: size_of_fill([1] * 60_000),
        "60000 elements, which is over the limit of 254",
    ),
    "rank.mlir": (lambda: tg_constant([1] * 255), "over the limit of 254"),
    "overflow.pbtxt": (lambda: constant("y", HUGE, 1), "overflows 64 bits"),
    "computed-overflow.pbtxt": (lambda: size_of_fill(HUGE), "overflows 64 bits"),
    "overflow.mlir": (lambda: tg_constant(HUGE), "overflows 64 bits"),
    "too-much-for-the-cap.pbtxt": (lambda: variable(10**9), "the compiler ran out of memory"),
}


def apply_caps():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    # Processor time, which a busy machine does not stretch.
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(tool, *arguments):
    command = [ROOT / "build/bin" / tool, *arguments]
    done = subprocess.run(command, preexec_fn=apply_caps, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("name", REFUSALS)
def test_a_file_past_a_limit_is_refused(name, tmp_path):
    make, message = REFUSALS[name]
    (tmp_path / name).write_text(make())
    outputs = [] if name.endswith(".mlir") else ["--outputs=y"]
    assert message in refusal("graft-compile", tmp_path / name, *outputs, "-o", tmp_path / "out")


def test_the_other_tools_refuse_deep_text(tmp_path):
    path = tmp_path / "loops.mlir"
    path.write_text(nested_tg_loops(10_000))
    assert "nest more than 1000 deep" in refusal("graft-opt", path)
    assert "nest more than 1000 deep" in refusal("graft-translate", "--export-dot", path)


def test_what_is_at_a_limit_compiles(tmp_path):
    path = tmp_path / "limit.mlir"
    # Brackets in strings and comments do not count.
    quoted = f'"\\"{"(" * 2000}"'
    path.write_text(f"// {'{' * 2000}\n#text = {quoted}\n" + nested_tg_loops(256))
    assert graft.compile(path)(12) == 0.75
    path = tmp_path / "limit.pbtxt"
    path.write_text(size_of_fill([1] * 252 + [2**20, 2**20]))
    assert graft.compile(path)() == 2**40


def test_an_array_that_declares_a_terabyte_is_refused(scale_file, tmp_path):
    header = b"{'descr': '<f4', 'fortran_order': True, 'shape': (100000000000, 3)}\n"
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header)
    message = refusal("graft-run", scale_file, "--input", path, "--input=1")
    assert "it has 0 bytes of elements instead of 1200000000000" in message


def test_a_call_that_runs_out_of_memory_fails_and_the_module_lives_on():
    printed = run_python(
        """
        import pathlib, resource, sys, graft

        @graft.function
        def hoard(x, trips):
            def step(n, rows):
                return n + 1, rows.write(n, graft.full((2**20,), x + n.astype(x.dtype)))

            rows = graft.TensorArray(x.dtype, 0, dynamic_size=True)
            return graft.while_loop(lambda n, _: n < trips, step, (0, rows))[1].read(trips - 1)[0]

        grow = graft.compile(sys.argv[1]).functions["grow"]
        hoard(0.5, 1)
        used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
        for call, arguments in [(grow, ([1], float("inf"))), (hoard, (0.5, 10**6))]:
            try:
                call(*arguments)
            except graft.Error as error:
                print("out of memory: a tensor needs" in str(error))
        print(grow([1], 2), hoard(0.5, 3))
        """,
        FORMAT_1 / "program.mlir",
    )
    assert printed == "True\nTrue\n[1. 2.] 2.5\n"
