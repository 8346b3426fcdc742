"""A SIMD vector type for Numba kernels, with arithmetic, bitwise and comparison operators.

A vector of any width is an LLVM vector, which the compiler splits into the machine's registers, so one kernel
serves AVX-512, AVX2 and Arm. A scalar operand is cast to the vector's element type and broadcast.
Arrays must be contiguous. Their indices are flat, and are not bounds-checked.

Each `@intrinsic` runs at compile time. It receives the Numba types of its arguments, and returns a signature and a
function that emits LLVM IR. Kernels call it without the first parameter, as in `load(array, index, 16)`.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

type Vector = Any  # annotates values of VectorType, which exist only in compiled code
type Values = Sequence[ir.Value]
type Intrinsic = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, Values], ir.Value | None]]

HAS_AVX512 = "+avx512f" in (
    binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
)
BLOCK = 16  # float32 lanes in a cache line, and the side length of the squares that `transpose_block` copies
LOOKUP_TABLE_SIZE = 16

_INT32 = ir.IntType(32)


class VectorType(types.Type):
    """The Numba type of a vector of `width` lanes."""

    def __init__(self, element_type: types.Type, width: int) -> None:
        self.element_type = element_type
        self.width = width
        super().__init__(f"Vector({element_type}, {width})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector_type: VectorType) -> None:
        element_type = manager.lookup(vector_type.element_type).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, vector_type.width))


def _make_int32_vector(elements: Sequence[int]) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INT32, len(elements)), list(elements))


def _emit_broadcast(
    context: BaseContext,
    builder: ir.IRBuilder,
    value: ir.Value,
    value_type: types.Type,
    vector_type: VectorType,
) -> ir.Value:
    """Cast a scalar and repeat it in every lane. A vector is returned unchanged."""
    if isinstance(value_type, VectorType):
        return value
    undefined = ir.Constant(context.get_value_type(vector_type), ir.Undefined)
    element = context.cast(builder, value, value_type, vector_type.element_type)
    first_lane = builder.insert_element(undefined, element, _INT32(0))
    return builder.shuffle_vector(first_lane, undefined, _make_int32_vector([0] * vector_type.width))


def _emit_operands(
    context: BaseContext,
    builder: ir.IRBuilder,
    values: Values,
    value_types: Sequence[types.Type],
    vector_type: VectorType,
) -> list[ir.Value]:
    """Broadcast the scalars among `values`."""
    return [
        _emit_broadcast(context, builder, value, value_type, vector_type)
        for value, value_type in zip(values, value_types, strict=True)
    ]


def _emit_llvm_call(builder: ir.IRBuilder, name: str, return_type: ir.Type, *args: ir.Value) -> ir.Value:
    """Call the overload of `llvm.<name>` for the type of the first vector in `args`."""
    vector_type = next(arg.type for arg in args if isinstance(arg.type, ir.VectorType))
    function_type = ir.FunctionType(return_type, [arg.type for arg in args])
    mangled_name = f"llvm.{name}.v{vector_type.count}{vector_type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, mangled_name), args)


def _emit_pointer(
    context: BaseContext,
    builder: ir.IRBuilder,
    array_type: types.Array,
    array: ir.Value,
    index: ir.Value,
    pointee_type: ir.Type,
) -> ir.Value:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee_type.as_pointer())


def _register_operator(
    operation: Callable[..., object],
    float_instruction: str,
    integer_instruction: str,
    predicate: str = "",
) -> None:
    """Define a binary operator on vectors.

    Args:
        float_instruction: The IRBuilder method for float lanes, or "" if the operator has none.
        integer_instruction: The same for integer lanes.
        predicate: The comparison to pass to that method. A comparison returns a boolean mask.
    """

    @type_callable(operation)
    def create_typer(context: Context) -> Callable[[types.Type, types.Type], VectorType | None]:
        def infer_type(left: types.Type, right: types.Type) -> VectorType | None:
            vector_types = {operand for operand in (left, right) if isinstance(operand, VectorType)}
            if len(vector_types) != 1:
                return None
            vector_type = vector_types.pop()
            return VectorType(types.boolean, vector_type.width) if predicate else vector_type

        return infer_type

    @lower_builtin(operation, VectorType, VectorType)
    @lower_builtin(operation, VectorType, types.Number)
    @lower_builtin(operation, types.Number, VectorType)
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        vector_type = next(operand for operand in signature.args if isinstance(operand, VectorType))
        operands = _emit_operands(context, builder, args, signature.args, vector_type)
        is_float = isinstance(vector_type.element_type, types.Float)
        instruction = getattr(builder, float_instruction if is_float else integer_instruction)
        return instruction(predicate, *operands) if predicate else instruction(*operands)


_register_operator(operator.add, "fadd", "add")
_register_operator(operator.sub, "fsub", "sub")
_register_operator(operator.mul, "fmul", "mul")
_register_operator(operator.truediv, "fdiv", "")
_register_operator(operator.xor, "", "xor")
_register_operator(operator.lshift, "", "shl")
_register_operator(operator.rshift, "", "lshr")
_register_operator(operator.lt, "fcmp_ordered", "icmp_signed", "<")
_register_operator(operator.gt, "fcmp_ordered", "icmp_signed", ">")
_register_operator(operator.eq, "fcmp_ordered", "icmp_signed", "==")
_register_operator(operator.ne, "fcmp_unordered", "icmp_signed", "!=")


@intrinsic(prefer_literal=True)
def load(
    typing_context: Context, array: types.Array, index: types.Integer, width: types.IntegerLiteral
) -> Intrinsic:
    """Return `array.flat[index : index + width]` as a vector. `width` must be a compile-time constant."""
    result_type = VectorType(array.dtype, width.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        llvm_type = context.get_value_type(result_type)
        pointer = _emit_pointer(context, builder, array, args[0], args[1], llvm_type)
        return builder.load(pointer, align=1, typ=llvm_type)

    return result_type(array, types.intp, width), emit


@intrinsic
def store(
    typing_context: Context, array: types.Array, index: types.Integer, vector: VectorType
) -> Intrinsic | None:
    """Write `vector` to `array`, starting at the flat `index`. Their element types must be equal."""
    if vector.element_type != array.dtype:
        return None

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> None:
        pointer = _emit_pointer(context, builder, array, args[0], args[1], args[2].type)
        builder.store(args[2], pointer, align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(typing_context: Context, array: types.Array, index: types.Integer) -> Intrinsic:
    """Start loading the cache line of `array.flat[index]`."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> None:
        pointer = _emit_pointer(context, builder, array, args[0], args[1], ir.IntType(8))
        function_type = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        # The flags select a read, the highest temporal locality, and the data cache.
        builder.call(function, [pointer, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.intp), emit


@intrinsic(prefer_literal=True)
def broadcast(typing_context: Context, scalar: types.Number, width: types.IntegerLiteral) -> Intrinsic:
    """Return a vector with `scalar` in each of its `width` lanes."""
    result_type = VectorType(scalar, width.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return _emit_broadcast(context, builder, args[0], scalar, result_type)

    return result_type(scalar, width), emit


@intrinsic(prefer_literal=True)
def get_lane_indices(typing_context: Context, width: types.IntegerLiteral) -> Intrinsic:
    """Return the int32 vector (0, 1, ..., width - 1)."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return _make_int32_vector(range(width.literal_value))

    return VectorType(types.int32, width.literal_value)(width), emit


@intrinsic
def convert(typing_context: Context, vector: VectorType, dtype: types.NumberClass) -> Intrinsic:
    """Convert signed integers to floats, or floats to floats of another precision."""
    result_type = VectorType(dtype.instance_type, vector.width)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        llvm_type = context.get_value_type(result_type)
        if not isinstance(vector.element_type, types.Float):
            return builder.sitofp(args[0], llvm_type)
        if result_type.element_type.bitwidth > vector.element_type.bitwidth:
            return builder.fpext(args[0], llvm_type)
        return builder.fptrunc(args[0], llvm_type)

    return result_type(vector, dtype), emit


@intrinsic
def cast_bits(typing_context: Context, vector: VectorType, dtype: types.NumberClass) -> Intrinsic:
    """Reinterpret the bits of each lane as `dtype`, which must have the same size."""
    result_type = VectorType(dtype.instance_type, vector.width)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return builder.bitcast(args[0], context.get_value_type(result_type))

    return result_type(vector, dtype), emit


@intrinsic
def select(typing_context: Context, mask: VectorType, if_true: types.Type, if_false: types.Type) -> Intrinsic:
    """Choose lane by lane, like `np.where`. If both choices are scalars, `if_true` sets the element type."""
    vector_types = [choice for choice in (if_true, if_false) if isinstance(choice, VectorType)]
    result_type = vector_types[0] if vector_types else VectorType(if_true, mask.width)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        choices = _emit_operands(context, builder, args[1:], (if_true, if_false), result_type)
        return builder.select(args[0], *choices)

    return result_type(mask, if_true, if_false), emit


@intrinsic
def multiply_add(
    typing_context: Context, factor: types.Type, vector: VectorType, addend: types.Type
) -> Intrinsic:
    """Return `factor * vector + addend`, fused where the processor supports it."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        operands = _emit_operands(context, builder, args, signature.args, vector)
        return _emit_llvm_call(builder, "fmuladd", operands[0].type, *operands)

    return vector(factor, vector, addend), emit


@intrinsic
def sqrt(typing_context: Context, vector: VectorType) -> Intrinsic:
    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return _emit_llvm_call(builder, "sqrt", args[0].type, args[0])

    return vector(vector), emit


@intrinsic
def sum_lanes(typing_context: Context, vector: VectorType) -> Intrinsic:
    """Sum float lanes pairwise, in the same order on every machine. For one lane, this extracts the scalar."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        sums = args[0]
        while sums.type.count > 1:
            half_width = sums.type.count // 2
            low = builder.shuffle_vector(sums, sums, _make_int32_vector(range(half_width)))
            high = builder.shuffle_vector(sums, sums, _make_int32_vector(range(half_width, 2 * half_width)))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, _INT32(0))

    return vector.element_type(vector), emit


@intrinsic
def compress(typing_context: Context, vector: VectorType, mask: VectorType) -> Intrinsic:
    """Move the lanes that `mask` selects to the front. Return that vector and the number of selected lanes."""
    result_type = types.Tuple((vector, types.intp))

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        llvm_type = args[0].type
        undefined = ir.Constant(llvm_type, ir.Undefined)
        packed = _emit_llvm_call(builder, "experimental.vector.compress", llvm_type, *args, undefined)
        count = builder.ctpop(builder.bitcast(args[1], ir.IntType(mask.width)))
        return context.make_tuple(builder, result_type, [packed, builder.zext(count, cgutils.intp_t)])

    return result_type(vector, mask), emit


@intrinsic
def to_bitmask(typing_context: Context, mask: VectorType) -> Intrinsic:
    """Return the integer whose bit i is lane i of `mask`."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.width)), cgutils.intp_t)

    return types.intp(mask), emit


def _emit_permute(builder: ir.IRBuilder, table: ir.Value, indices: ir.Value) -> ir.Value:
    """Return `table[indices % 16]` for a vector of 16 int32 indices."""
    if HAS_AVX512:
        function_type = ir.FunctionType(table.type, [table.type, indices.type])
        name = "llvm.x86.avx512.permvar.sf.512"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, name), [table, indices]
        )

    def make_constant(value: int) -> ir.Constant:
        return _make_int32_vector([value] * LOOKUP_TABLE_SIZE)

    # A binary tree of selections, with one level for each bit of the index.
    candidates = [builder.shuffle_vector(table, table, make_constant(i)) for i in range(LOOKUP_TABLE_SIZE)]
    for bit in range(4):
        shifted_to_sign = builder.shl(indices, make_constant(31 - bit))
        is_set = builder.icmp_signed("<", shifted_to_sign, make_constant(0))
        pairs = zip(candidates[1::2], candidates[::2], strict=True)
        candidates = [builder.select(is_set, odd, even) for odd, even in pairs]
    return candidates[0]


@intrinsic
def lookup(typing_context: Context, table: VectorType, indices: VectorType) -> Intrinsic:
    """Return `table[indices % 16]`, for a vector of 16 float32 entries and a vector of int8 indices."""
    result_type = VectorType(table.element_type, indices.width)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        wide_indices = builder.zext(args[1], ir.VectorType(_INT32, indices.width))
        result = ir.Constant(context.get_value_type(result_type), ir.Undefined)
        for start in range(0, indices.width, LOOKUP_TABLE_SIZE):
            lanes = _make_int32_vector(range(start, start + LOOKUP_TABLE_SIZE))
            entries = _emit_permute(
                builder, args[0], builder.shuffle_vector(wide_indices, wide_indices, lanes)
            )
            for lane in range(LOOKUP_TABLE_SIZE):
                entry = builder.extract_element(entries, _INT32(lane))
                result = builder.insert_element(result, entry, _INT32(start + lane))
        return result

    return result_type(table, indices), emit


def _emit_interleave(
    builder: ir.IRBuilder, left: ir.Value, right: ir.Value, start: int, lane_count: int
) -> ir.Value:
    """Return (left[start], right[start], left[start + 1], ...), with `lane_count` lanes of each."""
    lanes = [lane + offset for lane in range(start, start + lane_count) for offset in (0, left.type.count)]
    return builder.shuffle_vector(left, right, _make_int32_vector(lanes))


@intrinsic
def interleave(typing_context: Context, left: VectorType, right: VectorType) -> Intrinsic:
    """Return (left[0], right[0], left[1], right[1], ...)."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return _emit_interleave(builder, args[0], args[1], 0, left.width)

    return VectorType(left.element_type, 2 * left.width)(left, right), emit


@intrinsic
def deinterleave(typing_context: Context, vector: VectorType) -> Intrinsic:
    """Return the even lanes and the odd lanes."""
    result_type = types.UniTuple(VectorType(vector.element_type, vector.width // 2), 2)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        even = builder.shuffle_vector(args[0], args[0], _make_int32_vector(range(0, vector.width, 2)))
        odd = builder.shuffle_vector(args[0], args[0], _make_int32_vector(range(1, vector.width, 2)))
        return context.make_tuple(builder, result_type, [even, odd])

    return result_type(vector), emit


@intrinsic
def transpose_block(
    typing_context: Context,
    source: types.Array,
    source_index: types.Integer,
    source_stride: types.Integer,
    target: types.Array,
    target_index: types.Integer,
    target_stride: types.Integer,
) -> Intrinsic:
    """Copy a BLOCK x BLOCK square, transposed. The strides are the distances between rows, in elements."""

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> None:
        row_type = context.get_value_type(VectorType(source.dtype, BLOCK))

        def emit_row_pointers(
            array_type: types.Array, array: ir.Value, start: ir.Value, stride: ir.Value
        ) -> list[ir.Value]:
            indices = (builder.add(start, builder.mul(stride, stride.type(row))) for row in range(BLOCK))
            return [_emit_pointer(context, builder, array_type, array, index, row_type) for index in indices]

        rows = [
            builder.load(pointer, align=1, typ=row_type) for pointer in emit_row_pointers(source, *args[:3])
        ]
        half = BLOCK // 2
        for _ in range(half.bit_length()):  # log2(BLOCK) perfect shuffles make a transposition
            pairs = list(zip(rows[:half], rows[half:], strict=True))
            rows = [_emit_interleave(builder, *pair, start, half) for pair in pairs for start in (0, half)]
        for row, pointer in zip(rows, emit_row_pointers(target, *args[3:]), strict=True):
            builder.store(row, pointer, align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), emit


@intrinsic
def get_matrix_view(
    typing_context: Context,
    array: types.Array,
    start: types.Integer,
    row_count: types.Integer,
    column_count: types.Integer,
) -> Intrinsic:
    """Return a (row_count, column_count) view of a 1-D array, beginning at `start`.

    Numba's own views cannot be returned from a function without its runtime, which kernels disable.
    """
    result_type = array.copy(ndim=2)

    def emit(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        source = context.make_array(array)(context, builder, args[0])
        view = context.make_array(result_type)(context, builder)
        strides = [builder.mul(args[3], source.itemsize), source.itemsize]
        data = builder.gep(source.data, [args[1]])
        context.populate_array(
            view, data=data, shape=args[2:], strides=strides, itemsize=source.itemsize, meminfo=None
        )
        return view._getvalue()

    return result_type(array, types.intp, types.intp, types.intp), emit
