"""From a seed to a program."""

from .builder import Builder
from .program import Program
from .rules import weigh_rules
from .rules.lists import as_tensor
from .values import ANY, CALLS


def generate(seed):
    g = Builder(seed)
    options = choose_options(g)
    is_minimal = "vulkan_profile" in options
    dtypes = [each for each in ANY if not (is_minimal and each in ("float64", "complex128"))]
    large = g.chance(0.15)
    palette = [g.choice(("float32", "float32", "int32", g.choice(dtypes))) for _ in range(3)]
    g.start(weigh_rules(g, large), dtypes, palette, large)
    while not g.unread():
        g.grow(g.randint(1, 3) if large else g.choice((2, 2, 3, 3, 4, 4, 5, 8)))
    results = g.unread()
    # A value that is both a result and an operand can be neither fused away nor overwritten.
    if g.chance(0.3):
        results.append(g.choice(g.visible))
    g.block.results = [as_tensor(x) for x in results]
    program = Program(g.inputs, g.block, list(range(CALLS)), options)
    program.prune()
    return program


def choose_options(g):
    choices = [
        (0.3, "frames", True),
        (0.25, "vulkan_profile", "minimal"),
        (0.2, "max_host_elements", g.choice((0, 1, 4))),
        (0.25, "cpu", "x86-64"),
    ]
    return {name: value for probability, name, value in choices if g.chance(probability)}
