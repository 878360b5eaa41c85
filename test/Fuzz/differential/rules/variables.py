"""Resource variables. Each call assigns one before it reads it, so calls stay independent."""

from ..program import Statement
from ..values import INDICES, WIDE, Flaw
from .control_flow import tame


def pick_variable(g):
    if g.depth == 0 and (not g.variables or g.chance(0.2)):
        x = g.pick(WIDE + INDICES, range(4), Flaw.NONE)
        v = g.retyped(x)
        g.block.statements.append(Statement([v], f"Variable({x}, '{v.name[1:]}')"))
        g.variables.append(v)
    g.require(g.variables)
    return g.choice(g.variables)


def read(g):
    v = pick_variable(g)
    if v.rank == 0 or g.chance(0.6):
        g.emit(f"{v}.read()", v.dtype, v.shape)
    else:
        count = g.small_size()
        g.emit(f"{v}.gather({g.indices([count], v.shape[0])})", v.dtype, (count, *v.shape[1:]))


def assign(g):
    v = pick_variable(g)
    x = tame(g, g.like(v.dtype, v.shape, Flaw.NONE))
    g.emit(f"{v}.assign('{g.choice(('', 'Add', 'Sub'))}', {x})", v.dtype, v.shape)


def scatter(g):
    v, count = pick_variable(g), g.small_size()
    g.require(v.rank > 0)
    x = tame(g, g.like(v.dtype, (count, *v.shape[1:]), Flaw.NONE))
    kind = g.choice(("Update", "Add", "Sub", "Max", "Min"))
    g.emit(f"{v}.scatter('{kind}', {g.indices([count], v.shape[0])}, {x})", v.dtype, v.shape)


RULES = {read: 2, assign: 3, scatter: 2}
