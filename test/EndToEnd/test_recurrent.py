import numpy as np
import pytest
import tensorflow as tf
from oracle import normal, spec

ops = tf.raw_ops


def lstm_weights(peephole):
    names = "wci", "wcf", "wco"
    return {
        "w": normal(5 + 6, 24),
        "b": normal(24),
        "use_peephole": peephole,
        "cell_clip": 0.7 if peephole else -1,
        **{name: normal(6, seed=seed) for seed, name in enumerate(names)},
    }


@pytest.mark.parametrize("peephole", [False, True])
def test_block_lstm(build, peephole):
    def run(x, state, steps):
        given = {"cs_prev": state, "h_prev": tf.tanh(state), **lstm_weights(peephole)}
        first = ops.BlockLSTM(seq_len_max=steps, x=x, forget_bias=0.5, **given)
        second = ops.BlockLSTMV2(seq_len_max=steps, x=x, **given)
        gates = [gate[:steps] for gate in first]
        return gates, second.cs, second.h, ops.LSTMBlockCell(x=x[0], **given)

    program = build(run, spec(None, None, 5), spec(None, 6), spec(dtype=np.int64))
    for steps in [7, 3, 0]:
        program.check(normal(7, 4, 5), normal(4, 6), np.int64(steps))


def test_gru_cell(build):
    def run(x, h):
        return ops.GRUBlockCell(
            x=x, h_prev=h, w_ru=normal(11, 12), w_c=normal(11, 6), b_ru=normal(12), b_c=normal(6)
        )

    build(run, spec(None, 5), spec(None, 6)).check(normal(4, 5), normal(4, 6))


@pytest.mark.parametrize("options", [{}, {"merge_repeated": True, "blank_index": 0}])
def test_greedy_decoding(build, options):
    program = build(
        lambda x, lengths: ops.CTCGreedyDecoder(inputs=x, sequence_length=lengths, **options),
        spec(None, None, 3),
        spec(None, dtype=np.int32),
    )
    program.check(normal(20, 3, 3), np.int32([20, 0, 11]))
    program.check_fails(normal(2, 1, 3), np.int32([3]), match="CTCGreedyDecoder.*length 3")
