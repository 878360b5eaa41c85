"""Pictures, as Graphviz lays them out."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from small_graphs import add_loop, apply, constant, placeholder

import graft
import graft.editor as ge

TRANSLATE = Path(__file__).resolve().parents[2] / "build/bin/graft-translate"
HIGHLIGHT = "#ffd966"


def read_texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


class Layout:
    """The shapes and boxes that Graphviz finds, by their labels."""

    def __init__(self, dot):
        done = subprocess.run(["dot", "-Tdot_json"], input=dot.encode(), capture_output=True)
        assert not done.stderr
        layout = json.loads(done.stdout)
        self.objects = layout["objects"]
        self.shapes = [each for each in self.objects if "shape" in each]
        self.edges = layout.get("edges", [])

    def shape(self, text):
        (found,) = [each for each in self.shapes if text in each["label"]]
        return found

    def boxes_around(self, text):
        number = self.shape(text)["_gvid"]
        return [each["label"] for each in self.objects if number in each.get("nodes", ())]

    def edge(self, tail, head):
        ends = self.shape(tail)["_gvid"], self.shape(head)["_gvid"]
        (found,) = [each for each in self.edges if (each["tail"], each["head"]) == ends]
        return found


def add_layers(count, ops_each):
    graph = graft.Graph()
    x = placeholder(graph, "x", (None, 3))
    for layer in range(count):
        for op in range(ops_each):
            x = apply("Tanh", x, name=f"layer{layer}/op{layer}_{op}.")
    return graph


def test_scopes_are_boxes_and_constants_are_notes():
    graph = graft.Graph()
    x = placeholder(graph, "x", (None, 3))
    with graph.name_scope("dense"):
        weights = apply("Identity", constant(graph, np.ones((3, 5)), name="kernel"))
        y = apply("Mul", apply("MatMul", x, weights), constant(graph, 0.5))
    with graph.control_dependencies([y]):
        graph.create_op("NoOp")
    layout = Layout(graph.to_dot())
    assert len(layout.shapes) == 4
    assert layout.boxes_around("MatMul") == ["dense"]
    assert "kernel 3×5" in layout.shape("MatMul")["label"]  # noqa: RUF001
    assert "0.5" in layout.shape(">Mul<")["label"]
    assert layout.edge("MatMul", ">Mul<")["label"] == " ?×5"  # noqa: RUF001
    assert layout.edge(">Mul<", "NoOp")["style"] == "dashed"


def test_a_frame_is_a_box_whatever_its_ops_are_called():
    graph = graft.Graph()
    done = add_loop(placeholder(graph, "x"), lambda x: apply("Tanh", x, name="elsewhere/"))
    apply("Neg", done, name="loop/after")
    layout = Layout(graph.to_dot())
    assert layout.boxes_around("Tanh") == layout.boxes_around("LoopCond")
    assert "<b>loop</b>" in layout.boxes_around("Tanh")
    assert "<b>loop</b>" not in layout.boxes_around("Neg")
    assert layout.edge("Merge", "Tanh")["dir"] == "back"


@pytest.mark.parametrize("is_typed", [False, True])
def test_functions_and_regions_are_boxes(is_typed, tmp_path):
    @graft.function
    def halve(x):
        def step(x):
            return graft.cond(x > 4, lambda: graft.sqrt(x), lambda: x / 2)

        return graft.while_loop(lambda x: x > 1, lambda x: (step(x),), (x,))

    graph = halve.trace(np.float32(9)).graph
    if is_typed:
        graph.save(tmp_path / "loop.pb")
        compiler = TRANSLATE.with_name("graft-compile")
        typed = subprocess.check_output([compiler, tmp_path / "loop.pb", "--emit=tg"])
        dot = subprocess.check_output([TRANSLATE, "--export-dot"], input=typed).decode()
    else:
        dot = graph.to_dot()
    boxes = " ".join(Layout(dot).boxes_around("tg.sqrt" if is_typed else "Sqrt")).lower()
    assert "while</b>" in boxes
    assert "if</b>" in boxes
    assert "<b>then</b>" in boxes


def test_a_function_that_calls_itself_is_drawn_once():
    graph = graft.Graph()
    function = graph.create_function("again")
    x = function.add_argument("float32")
    function.set_results([x])
    function.set_results([apply("again", apply("Neg", x))])
    apply("again", placeholder(graph, "x"))
    assert len(Layout(graph.to_dot()).boxes_around("Neg")) == 1
    assert Layout(function.to_dot()).edge("argument", "Neg")


def test_large_graphs_close_their_scopes_but_show_what_is_highlighted():
    graph = add_layers(20, 10)
    assert len(Layout(graph.to_dot(max_ops=0)).shapes) == 201
    assert len(Layout(graph.to_dot(max_ops=30)).shapes) == 21
    ops = graph.get_operations()
    view = ge.sgv(ops[35], *ops[51:61])
    assert HIGHLIGHT in view._repr_svg_()
    layout = Layout(view.to_dot(max_ops=30))
    highlighted = [each for each in layout.shapes if each["fillcolor"] == HIGHLIGHT]
    assert highlighted == [layout.shape("op3_4."), layout.shape("layer5")]


def test_a_large_graph_without_scopes_stays_small():
    layout = Layout(add_layers(1, 3000).to_dot())
    assert 10 < len(layout.shapes) <= 160
    assert len(layout.edges) == len(layout.shapes) - 1


NAMES = {
    b'a"b': 'a"b',
    b'"]; x -> y [label="': '"]; x -> y [label="',
    b"a\\": "a\\",
    b"\\N\\G\\n\\l": "\\N\\G\\n\\l",
    b"<b>&amp;<br>'": "<b>&amp;<br>'",
    b">]}": ">]}",
    b"a\nb\x00\x1b": "a\\x0ab\\x00\\x1b",
    b"\xff\xc3(\xef\xbf\xbf": "\\xff\\xc3(\\xef\\xbf\\xbf",
    "größe→".encode(): "größe→",
}


def test_names_stay_text(tmp_path):
    def quote(name):
        return '"' + "".join(f"\\{byte:02x}" for byte in name) + '"'

    # Each is an op's type, its name, a scope, and the name of a constant.
    lines = []
    for index, name in enumerate(NAMES):
        lines += [
            f"%c{index} = tg.node Const {quote(b'c/' + name)}()",
            "{value = dense<1.0> : tensor<9xf32>} : () -> tensor<*xf32>",
            f"tg.node {quote(name)} {quote(name + b'/a')}(%c{index}) : (tensor<*xf32>) -> ()",
            f"tg.node NoOp {quote(name + b'/' + name)}() : () -> ()",
        ]
    (tmp_path / "names.mlir").write_text("tg.graph producer 1 {\n" + "\n".join(lines) + "}")
    texts = read_texts(graft.Graph.load(tmp_path / "names.mlir").to_svg())
    for shown in NAMES.values():
        assert texts.count(shown) == 3, (shown, texts)
        assert f"{shown} 9" in texts


def test_long_names_lose_their_middle():
    graph = graft.Graph()
    placeholder(graph, "a" * 5000 + "z")
    assert "a" * 20 + "…" + "a" * 18 + "z" in read_texts(graph._repr_svg_())


def test_without_graphviz_a_notebook_shows_text(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    graph = add_layers(1, 1)
    with pytest.raises(graft.Error, match="needs Graphviz"):
        graph.to_svg()
    with pytest.warns(UserWarning, match="needs Graphviz"):
        assert graph._repr_svg_() is None
    assert graph.to_dot().startswith("digraph")
