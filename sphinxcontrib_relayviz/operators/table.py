"""The one table of operators. To teach us an operator, add its name to a row, or add a row.

A row lists the names that Relay, Relax, lifted kernels, torch and ONNX have for one operator,
without their namespaces. ONNX's are those with a capital. In a name, ``#`` stands for 1, 2 or 3.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from .definitions import ACTIVATION_TITLES, NORM_TITLES


@dataclass(frozen=True)
class Operator:
    """What is true of an operator, in every IR that has it."""

    #: Its neutral name. Operators that do the same kind of work share one: a transpose and a
    #: squeeze are both a ``reshape``. ``op`` tells them apart.
    name: str
    #: Chooses its colour: one of ``FAMILIES``.
    family: str
    #: Its names, with spaces between them.
    spellings: str
    #: What its first operands are, with spaces between them. See ``role``.
    operands: str = ""
    #: The rule that counts its multiply-adds. It is empty if it has none, ``unknown`` if its
    #: shapes do not tell how many, and ``external`` if it runs code that we cannot see.
    count: str = ""
    #: True if it computes nothing: it only moves, copies or selects its operands' elements.
    moves: bool = False
    #: True if its result is all of its first operand, in another shape, order or element type.
    passes_on: bool = False
    #: True if each element of its result comes from the same element of each operand.
    pointwise: bool = False
    #: True if the order of its operands makes no difference.
    commutes: bool = False
    #: How many of its first operands it reads the contents of, and not just the shape. None: all.
    reads: int | None = None
    #: False for the row that ``operator`` makes up for a name that is not in the table.
    is_known: bool = True

    @cached_property
    def op(self) -> str:
        """The first of its names, which is Relax's if Relax has it: ``permute_dims``."""
        return self.spellings.partition(" ")[0].replace("#", "N")

    @cached_property
    def roles(self) -> tuple[str, ...]:
        return tuple(self.operands.split())

    @cached_property
    def weight_position(self) -> int:
        """Which operand of a convolution or a product is its weight, or its second matrix."""
        return next((at for at, role in enumerate(self.roles) if role in ("weight", "matrix")), 1)

    def role(self, position: int) -> str:
        """What the operand at this position is, or nothing if the table does not say.

        It is ``data``; a ``weight``, which is learned in any model; the ``scale`` or zero point of
        a quantised tensor; a ``matrix`` or ``table``, which is a weight in a layer and data
        elsewhere; a ``bias`` to such a matrix's product; or ``indices``.
        """
        return self.roles[position] if position < len(self.roles) else ""


def _each(family: str, lines: str, **traits: Any) -> list[Operator]:
    """A row for each group of names between commas. The group's first is its neutral name."""
    groups = (group.split() for group in lines.split(","))
    return [Operator(names[0], family, " ".join(names), **traits) for names in groups]


_LAYER = "data weight weight"
_SCALED = "data weight weight weight weight"
_rearranges = partial(Operator, "reshape", "layout", moves=True, passes_on=True)
_copies = partial(Operator, "reshape", "elementwise", moves=True, passes_on=True, pointwise=True)
_activation = partial(Operator, family="activation", pointwise=True)

# fmt: off
_PRODUCTS = (
    Operator("conv", "linear", "conv#d Conv FusedConv", _LAYER, "conv"),
    Operator("conv", "linear", "contrib_conv2d_NCHWc contrib_depthwise_conv2d_NCHWc", _LAYER, "conv"),
    Operator("conv", "linear", "convolution", _LAYER, "conv"),
    Operator("conv", "linear", "ConvInteger", "data weight scale scale", "conv"),
    Operator("conv", "linear", "QLinearConv", "data scale scale weight scale scale scale scale weight", "conv"),
    Operator("conv", "linear", "deformable_conv2d", "data data weight", "conv"),
    Operator("conv", "linear", "deform_conv2d DeformConv", "data weight data", "conv"),
    Operator("conv", "linear", "bitserial_conv2d sparse_conv2d", _LAYER, "unknown"),
    Operator("conv", "linear", "contrib_conv#d_winograd_without_weight_transform", _LAYER, "unknown"),
    Operator("conv", "linear", "contrib_conv2d_gemm_without_weight_transform", _LAYER, "unknown"),
    Operator("transposed conv", "linear", "conv#d_transpose conv_transpose#d ConvTranspose", _LAYER, "transposed conv"),
    Operator("matmul", "linear", "matmul batch_matmul mm bmm mv dot MatMul", "data matrix", "matmul"),
    Operator("matmul", "linear", "MatMulInteger FusedMatMul MatMulIntegerToFloat", "data matrix", "matmul"),
    Operator("matmul", "linear", "DynamicQuantizeMatMul MatMulNBits", "data weight weight weight", "matmul"),
    Operator("matmul", "linear", "QLinearMatMul", "data scale scale matrix scale scale scale scale", "matmul"),
    Operator("matmul", "linear", "Gemm FusedGemm", "data matrix bias", "matmul"),
    Operator("matmul", "linear", "addmm baddbmm addmv", "bias data matrix", "matmul"),
    Operator("matmul", "linear", "dense contrib_dense_pack linear", _LAYER, "matmul"),
    Operator("matmul", "linear", "sparse_dense sparse_dense_padded bitserial_dense", "data weight", "unknown"),
    Operator("matmul", "linear", "einsum Einsum", count="einsum"),
    Operator("attention", "linear", "attention attention_bias", "data data data", "attention"),
    Operator("attention", "linear", "scaled_dot_product_attention", "data data data", "attention by head"),
    Operator("attention", "linear", "scaled_dot_product_flash_attention_for_cpu", "data data data", "attention by head"),
    Operator("attention", "linear", "attention_var_len Attention MultiHeadAttention GroupQueryAttention", count="unknown"),
    Operator("lstm", "linear", "lstm LSTM DynamicQuantizeLSTM", count="recurrent"),
    Operator("gru", "linear", "gru GRU", count="recurrent"),
    Operator("rnn", "linear", "rnn_tanh rnn_relu RNN", count="recurrent"),
    Operator("conv2d_backward_weight", "linear", "conv2d_backward_weight", count="unknown"),
    Operator("correlation", "elementwise", "correlation", count="unknown"),
    Operator("dft", "elementwise", "dft DFT fft_fft fft_rfft fft_ifft fft_irfft fft_r2c fft_c2r fft_c2c", count="unknown"),
    Operator("stft", "elementwise", "stft STFT", count="unknown"),
    Operator("weight_transform", "linear", "contrib_conv#d_winograd_weight_transform", passes_on=True),
    Operator("weight_transform", "linear", "contrib_conv2d_winograd_nnpack_weight_transform", passes_on=True),
    Operator("weight_transform", "linear", "contrib_conv2d_gemm_weight_transform", passes_on=True),
)
_NORMS = (
    Operator("layer_norm", "norm", "layer_norm native_layer_norm LayerNormalization", _LAYER),
    Operator("rms_norm", "norm", "rms_norm RMSNormalization SimplifiedLayerNormalization", _LAYER),
    Operator("batch_norm", "norm", "batch_norm native_batch_norm BatchNormalization", _SCALED),
    Operator("batch_norm", "norm", "native_batch_norm_legit native_batch_norm_legit_no_training", _SCALED),
    Operator("group_norm", "norm", "group_norm native_group_norm GroupNormalization", _LAYER),
    Operator("instance_norm", "norm", "instance_norm InstanceNormalization", _LAYER),
    Operator("l2_normalize", "norm", "l2_normalize"),
    *_each("norm", "lrn LRN, LpNormalization, MeanVarianceNormalization, SkipLayerNormalization"),
    *_each("norm", "SkipSimplifiedLayerNormalization"),
)
_ACTIVATIONS = (
    _activation("gelu", spellings="gelu Gelu"),
    _activation("gelu", spellings="gelu_tanh"),
    _activation("leaky_relu", spellings="leakyrelu leaky_relu LeakyRelu"),
    _activation("prelu", spellings="prelu PRelu", operands="data weight"),
    *_each("activation", "relu Relu, relu6, silu Swish, selu Selu, elu Elu, celu Celu", pointwise=True),
    *_each("activation", "mish Mish, hardswish HardSwish, hardsigmoid HardSigmoid", pointwise=True),
    *_each("activation", "sigmoid Sigmoid, log_sigmoid, tanh fast_tanh Tanh, erf fast_erf Erf", pointwise=True),
    *_each("activation", "softplus Softplus, softsign Softsign, ThresholdedRelu", pointwise=True),
    *_each("activation", "clip clamp clamp_min clamp_max hardtanh Clip", pointwise=True),
    *_each("activation", "softmax fast_softmax safe_softmax Softmax, log_softmax LogSoftmax, glu"),
)
_REDUCTIONS = (
    Operator("max pool", "reduce", "max_pool#d max_pool#d_with_indices MaxPool"),
    Operator("average pool", "reduce", "avg_pool#d AveragePool"),
    Operator("global pool", "reduce", "adaptive_avg_pool#d global_avg_pool2d GlobalAveragePool"),
    Operator("global pool", "reduce", "adaptive_max_pool#d global_max_pool2d GlobalMaxPool"),
    *_each("reduce", "sum ReduceSum, mean ReduceMean, variance var, std, prod ReduceProd"),
    *_each("reduce", "max amax ReduceMax, min amin ReduceMin, all, any, median, topk TopK"),
    *_each("reduce", "argmax ArgMax, argmin ArgMin, cumsum CumSum, cumprod CumProd, logsumexp ReduceLogSumExp"),
    *_each("reduce", "linalg_vector_norm, ReduceL1, ReduceL2, ReduceSumSquare, LpPool, GlobalLpPool, roi_pool MaxRoiPool"),
    *_each("reduce", "avg_pool2d_grad, max_pool2d_grad, avg_pool2d_backward, max_pool2d_backward"),
    Operator("collapse_sum_to", "reduce", "collapse_sum_to"),
    Operator("collapse_sum_like", "reduce", "collapse_sum_like", reads=1),
)
_MOVES = (
    _rearranges("reshape contrib_reverse_reshape reshape_tensor view unsafe_view unflatten Reshape"),
    _rearranges("reshape_like view_as reshape_as", reads=1),
    _rearranges("flatten batch_flatten Flatten"),
    _rearranges("squeeze Squeeze"),
    _rearranges("expand_dims unsqueeze Unsqueeze"),
    _rearranges("permute_dims transpose permute t Transpose"),
    _rearranges("layout_transform auto_scheduler_layout_transform meta_schedule_layout_transform"),
    _rearranges("broadcast_to expand Expand"),
    _rearranges("broadcast_to_like expand_as", reads=1),
    _copies("copy clone contiguous alias detach lift_fresh_copy Identity"),
    _copies("dropout native_dropout Dropout"),
    _copies("stop_fusion on_device compiler_begin compiler_end hint_on_device"),
    Operator("reshape", "layout", "pad mirror_pad constant_pad_nd reflection_pad#d replication_pad#d Pad", moves=True),
    Operator("reshape", "layout", "repeat repeat_interleave", moves=True),
    Operator("reshape", "layout", "tile Tile", moves=True),
    Operator("slice", "layout", "strided_slice dynamic_strided_slice slice select narrow Slice", moves=True),
    Operator("slice", "layout", "slice_like", moves=True, reads=1),
    Operator("slice", "layout", "split split_with_sizes chunk unbind Split", moves=True),
    Operator("concat", "layout", "concat concatenate cat Concat", moves=True),
    Operator("concat", "layout", "stack", moves=True),
    Operator("take", "layout", "take embedding Gather", "table indices", moves=True),
    Operator("take", "layout", "index_tensor adv_index index index_select", "table indices", moves=True),
    Operator("take", "layout", "gather_elements gather GatherElements", "data indices", moves=True),
    Operator("take", "layout", "gather_nd GatherND", "data indices", moves=True),
    Operator("upsample", "layout", "resize#d upsampling upsampling3d Resize Upsample"),
    Operator("upsample", "layout", "upsample_nearest#d upsample_linear1d upsample_bilinear2d upsample_bicubic2d"),
    Operator("upsample", "layout", "pixel_shuffle depth_to_space DepthToSpace", moves=True),
    *_each("layout", "space_to_depth pixel_unshuffle SpaceToDepth, space_to_batch_nd, batch_to_space_nd", moves=True),
    *_each("layout", "flip reverse, reverse_sequence ReverseSequence, roll, sliding_window unfold", moves=True),
    *_each("layout", "dilate, yolo_reorg, meshgrid, strided_set, slice_scatter, select_scatter", moves=True),
    *_each("layout", "scatter Scatter, scatter_elements ScatterElements, scatter_nd ScatterND, index_put"),
    *_each("layout", "crop_and_resize, take_backward, sparse_reshape, sparse_transpose, sparse_to_dense"),
    *_each("layout", "as_strided, diagonal, Compress, CenterCropPad, ConcatFromSequence, SplitToSequence", moves=True),
    *_each("layout", "col2im Col2Im, MaxUnpool max_unpool#d, masked_scatter, scatter_add, scatter_reduce, TensorScatter"),
    *_each("layout", "allgather, scatter_from_worker0, broadcast_from_worker0"),
    Operator("shape_of", "layout", "shape_of sym_size Shape", reads=0),
)
_QUANTISING = (
    Operator("cast", "quantize", "astype cast to to_copy Cast", passes_on=True, pointwise=True),
    Operator("cast", "quantize", "cast_like type_as CastLike", passes_on=True, pointwise=True, reads=1),
    Operator("quantize", "quantize", "quantize QuantizeLinear", "data scale scale", passes_on=True),
    Operator("quantize", "quantize", "DynamicQuantizeLinear"),
    Operator("dequantize", "quantize", "dequantize DequantizeLinear", "data scale scale", passes_on=True),
    Operator("requantize", "quantize", "requantize", "data scale scale scale scale"),
    Operator("requantize", "quantize", "fixed_point_multiply fixed_point_multiply_per_axis"),
    *_each("quantize", "simulated_quantize, simulated_dequantize, cast_hint"),
)
_ARITHMETIC = (
    Operator("add", "elementwise", "add Add Sum", pointwise=True, commutes=True),
    Operator("add", "elementwise", "bias_add", "data weight"),
    *_each("elementwise", "multiply mul Mul, maximum Max, minimum Min, log_add_exp", pointwise=True, commutes=True),
    *_each("elementwise", "equal eq Equal, not_equal ne, logical_and And, logical_or Or", pointwise=True, commutes=True),
    *_each("elementwise", "logical_xor Xor, bitwise_and BitwiseAnd, bitwise_or BitwiseOr", pointwise=True, commutes=True),
    *_each("elementwise", "bitwise_xor BitwiseXor, Mean", pointwise=True, commutes=True),
    *_each("elementwise", "subtract sub Sub, rsub, divide div true_divide Div, power pow Pow", pointwise=True),
    *_each("elementwise", "negative neg Neg, abs Abs, sign Sign, square, reciprocal Reciprocal", pointwise=True),
    *_each("elementwise", "sqrt Sqrt, rsqrt, exp fast_exp Exp, exp2, expm1 Expm1, log Log, log2, log10, log1p Log1p", pointwise=True),
    *_each("elementwise", "sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan, atan2", pointwise=True),
    *_each("elementwise", "sinh Sinh, cosh Cosh, asinh Asinh, acosh Acosh, atanh Atanh", pointwise=True),
    *_each("elementwise", "floor Floor, ceil Ceil, round Round, trunc, floor_divide, trunc_divide", pointwise=True),
    *_each("elementwise", "mod fmod Mod, floor_mod remainder, trunc_mod, ewise_fma", pointwise=True),
    *_each("elementwise", "less lt Less, less_equal le LessOrEqual, greater gt Greater", pointwise=True),
    *_each("elementwise", "greater_equal ge GreaterOrEqual, where Where, masked_fill", pointwise=True),
    *_each("elementwise", "logical_not Not, bitwise_not BitwiseNot, left_shift, right_shift, BitShift", pointwise=True),
    *_each("elementwise", "isnan IsNaN, isinf IsInf, isfinite, reinterpret BitCast", pointwise=True),
)
_OTHERS = (
    *(Operator(name, "elementwise", name, reads=0) for name in ("zeros_like", "ones_like", "full_like")),
    Operator("size", "elementwise", "size ndarray_size numel sym_numel Size", reads=0),
    *_each("elementwise", "zeros new_zeros, ones new_ones, full new_full ConstantOfShape, empty, Constant"),
    *_each("elementwise", "arange Range, eye, eye_like EyeLike, one_hot OneHot, hamming_window HammingWindow, outer"),
    *_each("elementwise", "tril, triu, trilu Trilu, matrix_set_diag, sequence_mask, invert_permutation"),
    *_each("elementwise", "sort, argsort, unique Unique, nonzero argwhere NonZero, searchsorted, bucketize"),
    *_each("elementwise", "unravel_index, sparse_add, sparse_fill_empty_rows, bitpack, fifo_buffer"),
    *_each("elementwise", "cross_entropy, cross_entropy_with_logits, nll_loss NegativeLogLikelihoodLoss, nll_loss_backward"),
    *_each("elementwise", "affine_grid AffineGrid, grid_sample grid_sampler grid_sampler_2d GridSample, dilation2d"),
    *_each("elementwise", "non_max_suppression nms NonMaxSuppression, all_class_non_max_suppression"),
    *_each("elementwise", "regular_non_max_suppression, get_valid_counts, proposal, roi_align RoiAlign"),
    *_each("elementwise", "multibox_prior, multibox_transform_loc"),
    *_each("elementwise", "normal randn randn_like RandomNormal RandomNormalLike, threefry_generate"),
    *_each("elementwise", "uniform rand rand_like RandomUniform RandomUniformLike, threefry_split"),
    *_each("elementwise", "multinomial Multinomial, multinomial_from_uniform, bernoulli Bernoulli, randperm"),
    *_each("elementwise", "fill, scalar_tensor, empty_strided, empty_like, new_empty, linspace"),
    *_each("elementwise", "BlackmanWindow, hann_window HannWindow, MelWeightMatrix, Hardmax, Shrink"),
    *_each("elementwise", "SoftmaxCrossEntropyLoss, RotaryEmbedding, StringNormalizer, StringSplit, StringConcat"),
    *_each("elementwise", "SequenceAt, SequenceConstruct, SequenceEmpty, SequenceErase, SequenceInsert"),
    *_each("elementwise", "SequenceLength, Optional, OptionalGetElement, OptionalHasElement"),
)
#: They annotate the program, or manage its devices and its memory.
_HOUSEKEEPING = (
    *_each("elementwise", "device_copy, to_vdevice, wrap_param, stop_lift_params, no_grad", passes_on=True),
    *_each("elementwise", "checkpoint, start_checkpoint, end_checkpoint, with_funcid, debug", passes_on=True),
    *_each("elementwise", "annotate_sharding, redistribute, redistribute_replica_to_shard", passes_on=True),
    *_each("elementwise", "allreduce, bitpack_start, bitpack_end, ensure_zero_offset"),
    *_each("elementwise", "alloc_storage, alloc_tensor, kill, kill_storage, kill_tensor, kill_object"),
    *_each("elementwise", "item local_scalar_dense, assert_scalar, assert_tensor_metadata, sym_constrain_range_for_size"),
    *_each("elementwise", "print, assert_op, null_value, shape_to_tensor, tensor_to_shape"),
    *_each("elementwise", "tensor_ndim, tensor_shape_i, tensor_stride_i, tensor_byte_offset, tensor_elem_offset"),
    *_each("elementwise", "tensor_dtype_bits, tensor_dtype_code, tensor_dtype_lanes"),
)
_CALLS = (
    *(
        Operator(name, "call", name, count="external")
        for name in (
            *("call_tir", "call_tir_inplace", "call_tir_with_grad", "call_tir_local_view", "call_tir_dyn"),
            *("call_dps_packed", "call_inplace_packed", "call_pure_packed", "call_builtin_with_ctx"),
            *("call_py_func", "call_lowered", "invoke_tvm_op", "invoke_closure", "invoke_pure_closure"),
        )
    ),
    Operator("make_closure", "call", "make_closure"),
    *(Operator(name, "control", name, count="unknown") for name in ("If", "Loop", "Scan", "SequenceMap")),
)
#: What cards call the operands of those of TVM's operators that register them wrongly. An operator
#: that takes any number of operands has no names for them.
OPERAND_NAMES: dict[str, tuple[str, ...]] = {
    "nn.avg_pool2d_grad": ("out_grad", "data"),
    "nn.max_pool2d_grad": ("out_grad", "data"),
    "qnn.leaky_relu": ("data", "input_scale", "input_zero_point", "output_scale", "output_zero_point"),
    "relax.strided_slice": ("x", "axes", "begin", "end", "strides"),
    "relax.vm.alloc_storage": ("size", "runtime_device_index", "dtype", "storage_scope"),
    "relax.print": (),
    "relax.assert_op": (),
}
# fmt: on

#: The operators into which a kernel's loops are lifted where they only change a tensor's shape.
LIFTED_REARRANGEMENTS = frozenset({"reshape", "permute_dims", "broadcast_to"})

_NAMED = (
    *_PRODUCTS,
    *_NORMS,
    *_ACTIVATIONS,
    *_REDUCTIONS,
    *_MOVES,
    *_QUANTISING,
    *_ARITHMETIC,
    *_OTHERS,
    *_HOUSEKEEPING,
    *_CALLS,
)
#: What has a definition needs no row of its own, unless some IR has another name for it.
_DEFINED = (
    *(_activation(name, spellings=name) for name in ACTIVATION_TITLES),
    *(Operator(name, "norm", name) for name in NORM_TITLES),
)
_SPELLED = {spelling for row in _NAMED for spelling in row.spellings.split()}
TABLE = (*_NAMED, *(row for row in _DEFINED if row.name not in _SPELLED))
