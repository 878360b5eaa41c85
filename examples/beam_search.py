"""Finds the likeliest sentences of a small recurrent language model, by beam search.

The whole search is one compiled loop. Its sentences grow by a word on each trip, and it ends when
every beam has. One module serves every vocabulary, width and length.

    python examples/beam_search.py [cpu|vulkan]
"""

import sys
from typing import Any, NamedTuple

import numpy as np

import graft

START, END = 0, 1


class Model(NamedTuple):
    embedding: Any  # [words, units]
    recurrence: Any  # [units, units]
    projection: Any  # [units, words]


class Beams(NamedTuple):
    words: Any  # [beams, length so far]
    scores: Any  # [beams], the logarithm of each one's probability
    states: Any  # [beams, units]


def beam_search(model: Model, width: Any, max_length: Any) -> tuple[Any, Any]:
    """Returns the best sentences, padded with END, and their scores, best first."""
    vocabulary, units = graft.shape(model.embedding)
    # A beam that has ended can only repeat END, which costs nothing.
    only_end = graft.where(graft.arange(vocabulary) == END, 0.0, -np.inf)

    def is_open(words: Any, scores: Any, states: Any) -> Any:
        return (words[:, -1] != END).any()

    def extend(words: Any, scores: Any, states: Any) -> Beams:
        last = words[:, -1]
        states = graft.tanh(model.embedding[last] + states @ model.recurrence)
        logs = graft.nn.log_softmax(states @ model.projection)
        totals = scores[:, None] + graft.where((last == END)[:, None], only_end, logs)
        scores, best = graft.top_k(totals.ravel(), graft.minimum(width, totals.size))
        parents, choices = best // vocabulary, best % vocabulary
        words = graft.concatenate([words[parents], choices[:, None]], axis=1)
        return Beams(words, scores, states[parents])

    first = Beams(graft.full((1, 1), START), graft.zeros(1), graft.zeros((1, units)))
    found = graft.while_loop(is_open, extend, first, maximum_iterations=max_length)
    return found.words[:, 1:], found.scores


def make_model(vocabulary: int, units: int, seed: int = 0) -> Model:
    draw = np.random.default_rng(seed).standard_normal
    shapes = (vocabulary, units), (units, units), (units, vocabulary)
    return Model(*(draw(shape, np.float32) for shape in shapes))


def main() -> None:
    search = graft.function(beam_search, target=sys.argv[1] if len(sys.argv) > 1 else "cpu")
    for words, score in zip(*search(make_model(12, 8), width=4, max_length=10), strict=True):
        print(f"{score:7.3f}", *words)


if __name__ == "__main__":
    main()
