"""The long tail of ops, one line each.

A line gives the operands' and the results' types, then an expression. In a type, the letter is the
dtype (see DTYPES), sizes named in capitals are never 0, those from `s` to `z` are static, ? is
unknown, and `<n` makes indices below n. In an expression, one of `<<a|b>>` is chosen at random.
"""

# ruff: noqa: E501
import re
from typing import NamedTuple

from ..values import ANY, COMPLEX, FLOATS, INDICES, REALS, WIDE, Flaw, derive, fixed

COMMON = WIDE + INDICES
SINGLE = ("float32",)
DTYPES = {
    **dict.fromkeys("ij", "int32"),
    **dict.fromkeys("kl", "int64"),
    **dict.fromkeys("fg", "float32"),
    "p": "bool",
}
TYPE = re.compile(r"(\w)\[([^]]*)\](?:<(\S+))?")


class Form(NamedTuple):
    types: str
    text: str
    #: Those of the other letters.
    dtypes: tuple[str, ...] = COMMON
    rounding: str | None = None


REARRANGEMENT = [
    Form("x[n,h*2,m*2,c] -> x[n,h,m,c*4]", "raw.SpaceToDepth(input={x}, block_size=2)", REALS),
    Form("x[n,h,m,c*4] -> x[n,h*2,m*2,c]", "raw.DepthToSpace(input={x}, block_size=2)", REALS),
    Form("x[n,h*2,c] -> x[n*2,h+1,c]", "tf.space_to_batch({x}, [2], <<[[1, 1]]|[[0, 2]]>>)", REALS),
    Form("x[n*6,H,M] -> x[n,?,?]", "tf.batch_to_space({x}, [2, 3], [[1, 0], [<<0|1>>, 2]])", REALS),
    Form("x[n,c] i[n]<4 -> x[?,c]", "tf.repeat({x}, {i}, 0)", ANY),
    Form("x[n,m] p[n,m] -> x[?]", "tf.boolean_mask({x}, {p})", ANY),
    Form("i[n]<9 -> p[n,?]", "tf.sequence_mask({i})"),
    Form("x[n] y[m] -> x[m,n] x[m,n]", "tf.meshgrid({x}, {y})"),
    Form("x[n] -> x[n,n]", "raw.Diag(diagonal={x})"),
    Form("x[n,n] -> x[n]", "<<raw.DiagPart(input={x})|tf.linalg.diag_part({x})>>"),
    Form("x[b,n,m] -> x[b,?]", "tf.linalg.diag_part({x}, k=<<1|-1|2>>)"),
    Form("x[b,N+1,M+2] -> x[b,?,?]", "tf.linalg.diag_part({x}, k=(-1, <<0|2>>), align=<<'LEFT_RIGHT'|'RIGHT_LEFT'>>)"),
    Form("x[b,2,N] -> x[b,?,?]", "tf.linalg.diag({x}, k=<<(0, 1)|(-2, -1)>>)"),
    Form("x[b,n,m] i[]<3 j[]<3 -> x[b,n,m]", "tf.linalg.band_part({x}, {i} - 1, {j} - 1)"),
    Form("x[n,m] -> x[?,?]", "tf.linalg.matrix_transpose({x}, conjugate=True)", COMPLEX),
    Form("x[b,n] -> x[b,?,3]", "tf.signal.frame({x}, 3, <<1|2|4>>, <<True|False>>)"),
    Form("x[b,N,4] -> x[b,?]", "tf.signal.overlap_and_add({x}, <<1|2|3|4>>)", WIDE, "summed"),
    Form("x[N,H+2,M+2,C] -> x[N,?,?,C*6]", "tf.image.extract_patches({x}, [1, 2, 3, 1], [1, <<1|2>>, <<1|3>>, 1], [1, <<1|2>>, 1, 1], <<'SAME'|'VALID'>>)"),
    Form("x[n+2,m+2] -> x[n,m]", "raw.MirrorPadGrad(input={x}, paddings=[[1, 1], [<<2, 0|1, 1>>]], mode=<<'REFLECT'|'SYMMETRIC'>>)", COMMON, "summed"),
    Form("i[n]<H*M -> i[2,n]", "tf.unravel_index({i}, [{H}, {M}])"),
]  # fmt: skip

UPDATES = [
    Form("x[n,m] y[n,m] -> x[n,m]", "raw.TensorStridedSliceUpdate(input={x}, begin=[1], end=[9], strides=[<<1|2>>], value={y}[1:9:<<1|1|1|2>>])"),
    Form("x[n,m] -> x[n,m]", "raw.StridedSliceGrad(dy={x}[::-1, 1:], shape=tf.shape({x}), begin=[0, 1], end=[0, 0], strides=[-1, 1], begin_mask=1, end_mask=3)"),
    Form("x[n,c] y[m,c] i[m]<n -> x[n,c]", "raw.<<InplaceAdd|InplaceSub|InplaceUpdate>>(x=raw.DeepCopy(x={x}), i={i}, v={y})", COMMON, "summed"),
    Form("x[n,c] y[m,c] i[m]<n -> x[n,c]", "tf.dynamic_stitch([tf.range({n}), {i}], [{x}, {y}])"),
    Form("x[n] -> i[n]", "tf.math.invert_permutation(tf.math.top_k({x}, {n})[1])"),
    Form("x[b,n] i[b,n]<m -> x[b,m]", "raw.DenseBincount(weights={x}, input={i}, size={m})", COMMON, "summed"),
    Form("i[n]<m+1 -> i[m]", "raw.DenseBincount(input={i}, size={m}, weights=SCALAR, binary_output=<<True|False>>)"),
    Form("x[n,m] -> i[4]", "tf.histogram_fixed_width({x}, tf.cast([-3, 5], {x}.dtype), 4)"),
    Form("x[n,m] -> i[n,m]", "raw.Bucketize(input={x}, boundaries=[-2, 0, 0, 1.5])"),
    Form("x[n,c] i[n]<5 -> x[?,c]", "tf.math.segment_mean({x}, ascending({i}))", WIDE, "rounded"),
    Form("x[n,c] i[n]<5 -> x[?,c]", "tf.math.segment_prod(signs({x}), ascending({i}))"),
    Form("x[n,c] i[n]<m+1 -> x[m,c]", "tf.math.unsorted_segment_prod(signs({x}), {i} - 1, {m})"),
    Form("x[n,c] i[m]<n j[m]<4 -> x[?,c]", "tf.sparse.segment_<<sum|mean|sqrt_n>>({x}, {i}, ascending({j})<<|, 5>>)", WIDE, "cancelling"),
    Form("x[4,c] i[m]<n j[m]<4 -> x[n,c]", "raw.SparseSegment<<Sum|Mean|SqrtN>>Grad(grad={x}, indices={i}, segment_ids=ascending({j}), output_dim0={n})", WIDE, "cancelling"),
]  # fmt: skip

SEARCH = [
    Form("x[n] y[m] -> x[?] i[?]", "raw.ListDiff(x={x}, y={y})"),
    Form("x[b,N] i[]<N -> x[b]", "raw.NthElement(input={x}, n={i}, reverse=<<True|False>>)"),
    Form("i[n,m]<2 -> i[?,?] i[?]", "raw.UniqueV2(x={i}, axis=[<<0|1>>])"),
    Form("x[n,m] -> x[n,m]", "tf.sort({x}, <<0|1>>, <<'ASCENDING'|'DESCENDING'>>)"),
    Form("x[n,m] -> i[n,m]", "tf.argsort({x}, <<0|1>>, <<'ASCENDING'|'DESCENDING'>>)"),
    Form("f[b,n] i[b]<n+1 -> p[b]", "tf.math.in_top_k({i}, {f}, <<0|1|3>>)"),
    Form("i[B,n]<6 j[B,m]<6 -> i[B,?]", "dense(tf.sets.<<intersection|union|difference>>({i}, {j}))"),
    Form("f[n,4] g[n] i[]<7 -> i[?]", "tf.image.non_max_suppression({f}, {g}, {i}, <<0.0|0.2871|0.5113>><<|, -1.0>>)"),
    Form("f[N,B,M+1] i[B]<N+1 -> k[B,?]", "dense(tf.nn.ctc_greedy_decoder({f}, {i}, <<True|False>>)[0][0])"),
]  # fmt: skip

SPARSE = [
    Form("x[n,m] y[n,m] -> x[n,m]", "dense(tf.sparse.<<add|maximum|minimum>>(sparse({x}), sparse({y})))", COMMON, "arithmetic"),
    Form("x[n,m] y[n,m] -> x[n,m]", "<<tf.sparse.add(sparse({x}), {y})|dense(sparse({x}) * {y}[:1])>>", COMMON, "arithmetic"),
    Form("x[n,m] y[m,c] -> x[n,c]", "tf.sparse.sparse_dense_matmul(sparse({x}), {y})", WIDE, "summed"),
    Form("x[n,m] y[c,n] -> x[m,c]", "tf.sparse.sparse_dense_matmul(sparse({x}), {y}, True, True)", WIDE, "summed"),
    Form("x[n,m,c] -> x[?,?]", "tf.sparse.reduce_<<sum|max>>(sparse({x}), <<0|1|-1>>)", COMMON, "summed"),
    Form("x[n,m] y[n,c] -> x[n,m+c]", "dense(tf.sparse.concat(1, [sparse({x}), sparse({y})]))"),
    Form("x[n,m] -> x[m,n]", "dense(tf.sparse.<<transpose(sparse({x}))|reshape(sparse({x}), [{m}, {n}])>>)"),
    Form("x[n,m] k[2]<3 l[2]<5 -> x[?,?]", "dense(tf.sparse.slice(sparse({x}), {k}, {l}))"),
    Form("x[n,m] y[] -> x[?]", "tf.sparse.fill_empty_rows(sparse({x}), {y})[0].values"),
    Form("x[N,M] -> x[?,?]", "dense(tf.sparse.split(sparse({x}), 2, <<0|1>>)[<<0|1>>])"),
    Form("x[n,m] -> x[?]", "tf.sparse.softmax(sparse({x})).values", WIDE, "drifting"),
    Form("x[n,m] i[n]<m+1 y[] -> x[?,?]", "ragged({x}, {i}).to_tensor({y}<<|, shape=[3, 2]|, shape=[None, 4]>>)"),
    Form("x[n,m] i[n]<m+1 j[c]<n -> x[?]", "tf.gather(ragged({x}, {i}), {j}).values"),
    Form("x[n,m] i[n]<m+1 -> x[?]", "tf.reduce_sum(ragged({x}, {i}), <<0|1>>)", COMMON, "summed"),
    Form("x[n,m] i[n]<m+1 -> k[?,2]", "ragged({x}, {i}).to_sparse().indices"),
    Form("x[n,m] i[n]<m+1 -> x[?]", "<<ragged({x}, {i})[:, 1:3]|tf.concat(2 * [ragged({x}, {i})], 1)>>.values"),
    Form("i[n]<9 j[n]<9 -> i[?]", "tf.ragged.range({i}, {j}, <<1|2|-1>>).values"),
]  # fmt: skip

LAYERS = [
    Form("x[b,N] i[b]<N -> x[b]", "raw.SparseSoftmaxCrossEntropyWithLogits(features={x}, labels={i})[0]", WIDE, "cancelling"),
    Form("x[b,N] y[b,N] -> x[b,N]", "raw.SoftmaxCrossEntropyWithLogits(features={x}, labels=tf.stop_gradient({y}))[1]", WIDE, "cancelling"),
    Form("x[B,H,M,C] y[C] -> x[B,H,M,C]", "raw.FusedBatchNormV3(x={x}, scale={y}, offset={y}, mean={y}, variance=abs({y}), epsilon=1.0, is_training=<<True|False>>)[0]", SINGLE, "drifting"),
    Form("x[B,H,M,C] -> x[B,H,M,C]", "tf.nn.lrn({x}, <<1|2|5>>, beta=<<0.5|0.75>>)", SINGLE, "cancelling"),
    Form("x[B,H,M,C] y[2,3,C] -> x[B,?,?,C]", "tf.nn.dilation2d({x}, {y}, [1, <<1|2>>, 1, 1], 'SAME', 'NHWC', [1, 1, <<1|2>>, 1])", WIDE, "arithmetic"),
    Form("x[B,H,M,s] -> k[B,?,?,s]", "tf.nn.max_pool_with_argmax({x}, <<2|3>>, <<1|2>>, 'SAME', include_batch_in_index=<<True|False>>)[1]", SINGLE),
    Form("x[B,D,H,M,s] -> x[B,?,?,?,s]", "tf.nn.<<max|avg>>_pool3d({x}, <<2|3>>, <<1|2>>, 'SAME')", SINGLE, "cancelling"),
    Form("x[B,H,M,s*2] y[2,3,s,t*2] -> x[B,?,?,t*2]", "tf.nn.conv2d({x}, {y}, <<1|2>>, 'SAME')", WIDE, "summed"),
    Form("x[B,H+2,M+2,s] y[3,3,s,t] -> x[B,?,?,t]", "tf.nn.conv2d({x}, {y}, <<1|2>>, [[0, 0], [<<0|2>>, 1], [1, <<0|3>>], [0, 0]])", WIDE, "summed"),
    Form("x[B,M,s] y[3,s,t] -> x[B,?,t]", "tf.nn.conv1d({x}, {y}, <<1|2>>, 'SAME')", WIDE, "summed"),
    Form("x[n,m] y[n,m] -> x[n,m]", "raw.<<Relu|Relu6|LeakyRelu|Softsign|Softplus>>Grad(gradients={x}, features={y})", WIDE, "cancelling"),
    Form("x[n,m] y[n,m] -> x[n,m]", "raw.<<Tanh|Sigmoid|Rsqrt|Reciprocal>>Grad(y={x}, dy={y})", FLOATS, "cancelling"),
    Form("x[n,m,c] -> x[c]", "raw.BiasAddGrad(out_backprop={x})", COMMON, "summed"),
    Form("x[n,m] -> x[]", "tf.nn.l2_loss({x})", WIDE, "summed"),
    Form("x[n,m] -> x[n,m]", "tf.math.cumulative_logsumexp({x}, <<0|1>>, reverse=<<True|False>>)", WIDE, "drifting"),
    Form("x[n,m] -> x[n,m]", "tf.quantization.fake_quant_with_min_max_args({x}, -4, 3.5, 4)", SINGLE, "cancelling"),
]  # fmt: skip

IMAGES = [
    Form("x[B,H,M,C] -> f[B,N,A,C]", "raw.Resize<<Area|Bicubic>>(images={x}, size=[{N}, {A}]<<|, align_corners=True>>)", SINGLE, "drifting"),
    Form("x[B,H,M,C] -> f[B,N,A,C]", "tf.image.resize({x}, [{N}, {A}], <<'bilinear'|'lanczos3'|'gaussian'>>, antialias=True)", SINGLE, "drifting"),
    Form("f[B,N,A,C] g[B,H,M,C] -> f[B,H,M,C]", "raw.ResizeBilinearGrad(grads={f}, original_image={g}, half_pixel_centers=<<True|False>>)", SINGLE, "drifting"),
    Form("f[B,N,A,C] -> f[B,H,M,C]", "raw.ResizeNearestNeighborGrad(grads={f}, size=[{H}, {M}], half_pixel_centers=<<True|False>>)", SINGLE, "summed"),
    Form("f[B,H,M,C] g[n,4] i[n]<B -> f[n,3,5,C]", "tf.image.crop_and_resize({f}, tf.round(bounded({g})) / 4, {i}, [3, 5], <<'bilinear'|'nearest'>>)", SINGLE, "cancelling"),
    Form("f[B,H,M,C] g[B,6] -> f[B,3,4,C]", "raw.ImageProjectiveTransformV3(images={f}, transforms=tf.pad(bounded({g}), [[0, 0], [0, 2]]), output_shape=[3, 4], fill_value=1.0, interpolation=<<'NEAREST'|'BILINEAR'>>, fill_mode=<<'CONSTANT'|'REFLECT'|'WRAP'|'NEAREST'>>)", SINGLE, "cancelling"),
    Form("f[b,H,M,C] -> f[b,H,M,C]", "raw.AdjustContrastv2(images={f}, contrast_factor=2.0)", SINGLE, "cancelling"),
]  # fmt: skip

ALGEBRA = [
    Form("x[n,3] y[n,3] -> x[n,3]", "tf.linalg.cross({x}, {y})", COMMON, "arithmetic"),
    Form("x[b,n,m] y[m,n,c] -> x[b,c]", "tf.tensordot({x}, {y}, [[1, 2], [1, 0]])", COMMON, "summed"),
    Form("x[b,n,m] y[b,m] -> x[b,n]", "tf.linalg.matvec({x}, {y})", COMMON + COMPLEX, "summed"),
    Form("x[b,n,n] -> x[b]", "<<tf.linalg.trace({x})|tf.einsum('bii->b', {x})>>", COMMON, "summed"),
    Form("x[b,n,n] y[b,n,m] -> x[b,n,m]", "tf.linalg.<<solve|triangular_solve>>(dominant({x}), {y}, adjoint=<<True|False>>)", WIDE, "cancelling"),
    Form("x[b,n,n] -> x[b,n,n]", "tf.linalg.<<inv|cholesky>>(dominant({x} + tf.linalg.adjoint({x})))", WIDE, "cancelling"),
    Form("x[b,n,n] -> x[b]", "tf.linalg.slogdet(dominant({x}))[1]", WIDE, "drifting"),
    Form("x[b,n,m] -> x[b,?]", "tf.linalg.svd({x}, compute_uv=False)", WIDE, "drifting"),
    Form("x[b,N] -> x[b,?]", "tf.math.<<real|imag>>(tf.signal.rfft({x}<<|, [6]>>))", WIDE, "drifting"),
    Form("x[] y[] -> x[N]", "raw.LinSpace(start={x}, stop={y}, num={N})", WIDE, "drifting"),
    Form("x[] y[] -> x[?]", "tf.range(bounded({x}), abs(bounded({y})) + 4, <<1|2|3>>)"),
    Form("i[2] -> f[n,m]", "tf.random.stateless_uniform([{n}, {m}], {i})", SINGLE, "rounded"),
    Form("i[2] -> i[n,m]", "tf.random.stateless_uniform([{n}, {m}], {i}, -3, <<4|1000>>, tf.int32)"),
]  # fmt: skip


def apply(g, form):
    operands, results = (TYPE.findall(side) for side in form.types.split("->"))
    text = re.sub(r"<<(.*?)>>", lambda match: g.choice(match[1].split("|")), form.text)
    dtype, sizes, names = g.dtype(form.dtypes), {}, {}

    def evaluate(formula):
        if formula == "?":
            return fixed(12).at_most()
        for name in re.findall("[A-Za-z]", formula):
            if name not in sizes:
                sizes[name] = choose_size(g, name, form.types)
        size = eval(formula, {}, sizes)
        return fixed(size) if isinstance(size, int) else size

    def shape_of(axes):
        return [evaluate(formula) for formula in axes.split(",") if formula]

    # The first operand is an existing tensor if one fits, so that the op meets others.
    letter, axes, _ = operands[0]
    plain = axes.split(",") if re.fullmatch(r"([a-r],?)+", axes) else None
    if plain and len(set(plain)) == len(plain) and letter not in DTYPES:
        names[letter] = x = g.pick(form.dtypes, range(len(plain), len(plain) + 1), Flaw.NONE)
        dtype, sizes = x.dtype, dict(zip(plain, x.shape, strict=True))
    for letter, axes, limit in operands:
        own = DTYPES.get(letter, dtype)
        if limit:
            names[letter] = g.indices(shape_of(axes), evaluate(limit), [own])
        elif letter not in names:
            names[letter] = g.like(own, shape_of(axes), Flaw.NONE)
    types = [(DTYPES.get(letter, dtype), shape_of(axes)) for letter, axes, _ in results]
    spelled = {name: g.spell(size) for name, size in sizes.items() if f"{{{name}}}" in text}
    text = text.format_map(spelled | names)
    if len(types) == 1:
        g.emit(text, *types[0], form.rounding)
    else:
        g.emit_many(text, types)


def choose_size(g, name, types):
    is_crowded = max(axes.count(",") for _, axes, _ in TYPE.findall(types)) > 1
    if name >= "s":
        return fixed(g.randint(1, 4))
    size = g.small_size() if is_crowded and g.chance(0.5) else g.size()
    size = derive(lambda n: n % 20, size) if is_crowded else size
    return derive(max, size, 1) if name.isupper() else size


def any_form(g):
    apply(g, g.choice(REARRANGEMENT + UPDATES + SEARCH + SPARSE + LAYERS + IMAGES + ALGEBRA))


RULES = {any_form: 1}
