"""From a seed to a program."""

import platform

from .builder import Builder
from .program import Program
from .rules import weigh_rules
from .rules.lists import as_tensor
from .values import ANY, CALLS, NARROW, Flaw, with_axis


def generate(seed, large=False):
    """Some programs are large anyway."""
    g = Builder(seed)
    options, large = choose_options(g), g.chance(0.15) or large
    dtypes = list(ANY)
    if "vulkan_profile" in options:
        dtypes = [each for each in dtypes if each not in ("float64", "complex128")]
    palette = [g.choice(("float32", "float32", "int32", g.choice(dtypes))) for _ in range(3)]
    if "gradients" in options:
        dtypes, palette = [each for each in dtypes if each not in NARROW], ["float32"]
    g.start(weigh_rules(g, large, options.get("form") == "traced"), dtypes, palette, large)
    g.fed_flaws = Flaw.ROUNDED if "gradients" in options else Flaw.ALL
    while not g.unread():
        g.grow(g.randint(1, 2) if large else g.choice((1, 2, 2, 2, 3, 3, 4, 7)))
    results = g.unread()
    # A value that is both a result and an operand can be neither fused away nor overwritten.
    if g.chance(0.3):
        results.append(g.choice(g.visible))
    g.block.results = [as_tensor(x) for x in results]
    program = Program(g.inputs, g.block, list(range(CALLS)), options)
    program.prune()
    if any(each.value.dtype == "int64" and each.fill == "long" for each in program.inputs):
        options.pop("narrow_int64", None)
    if g.chance(0.25):
        spoil_a_size(g, program)
    return program


def choose_options(g):
    choices = [
        (0.4, "form", g.choice(("frames", "frames", "traced"))),
        (0.25, "vulkan_profile", "minimal"),
        (0.2, "max_host_elements", g.choice((0, 1, 4))),
        (0.35, "cpu", g.choice(("x86-64", "x86-64-v3"))),
        (0.1, "narrow_int64", True),
        (0.25, "targets", ("cpu", "vulkan", "graphdef")),
    ]
    options = {name: value for probability, name, value in choices if g.chance(probability)}
    if platform.machine() != "x86_64":
        options.pop("cpu", None)
    if options.get("form") != "traced" and g.chance(0.17):
        options["gradients"] = g.choice(("tensorflow", "linear", "linear", "sqrt"))
    return options


def spoil_a_size(g, program):
    """Changes one size in one call, which most often some op must refuse."""
    axes = [(x, a) for x in program.inputs for a, size in enumerate(x.declared) if size is None]
    if axes:
        x, axis = g.choice(axes)
        length = x.shapes[1][axis]
        x.shapes[1] = with_axis(x.shapes[1], axis, max(1, length + g.choice((-1, 1))))
