"""A rule adds a few statements to a program, given the Builder `g`."""

from . import (
    catalogue,
    control_flow,
    elementwise,
    indexing,
    layers,
    lists,
    reduction,
    shape,
    variables,
)

FAMILIES = {elementwise: 5, shape: 4, indexing: 4, reduction: 3, layers: 2, lists: 1, catalogue: 5}


def weigh_rules(g, large, with_variables):
    """Each program favours a few families, so that their ops meet more often than by chance."""
    shares = {**FAMILIES, control_flow: 0.5 if large else 2, variables: 10 * with_variables}
    if large:
        shares |= {layers: 10, reduction: 10}
    weights = {}
    for family, share in shares.items():
        share *= g.choice((0.3, 1, 1, 3)) / sum(family.RULES.values())
        weights |= {rule: weight * share for rule, weight in family.RULES.items()}
    return weights
