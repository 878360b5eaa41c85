"""Removes what tf.nn.dropout added to a model, in its functions too.

python examples/remove_dropout.py MODEL OUT.pb
"""

import sys

import graft
import graft.editor as ge


def find_dropouts(graph: graft.Graph) -> list[str]:
    """The scope of each. A dropout draws its mask in SCOPE/random_uniform."""
    draws = ge.select_ops(r"dropout(_\d+)?/random_uniform/RandomUniform$", graph=graph)
    return [op.name.rsplit("/", 2)[0] for op in draws]


def remove_dropout(graph: graft.Graph) -> int:
    """Returns how many there were."""
    count = 0
    for body in [graph, *graph.functions.values()]:
        for scope in find_dropouts(body):
            view = ge.sgv_scope(scope, body)
            # The first op that scales takes the tensor, and the last op gives the result.
            scaling = next(
                op
                for op in ge.filter_ops(view.ops, ge.op_type(["Mul", "RealDiv"]))
                if not op.name.startswith(f"{scope}/random_uniform/")
            )
            view = view.remap([scaling.inputs[0]], view.ops[-1].outputs)
            _, placeholders = ge.bypass(view)
            body.delete(view.ops + ge.get_generating_ops(placeholders))
            count += 1
    return count


def main(model: str, destination: str) -> None:
    graph = graft.Graph.load(model)
    print(f"removed {remove_dropout(graph)} dropout(s)")
    graph.save(destination)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
