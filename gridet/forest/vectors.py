"""Fixed-width vectors for numba kernels.

numba does not turn short loops into vector instructions, so the forest's kernels state them. These
are LLVM's generic vectors, which compile for any processor. Arrays must be contiguous; positions
count elements from an array's start and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

CACHE_LINE = 64
# Callers leave out an intrinsic's first argument, which numba's annotations do not say.
intrinsic: Any = extending.intrinsic


def aligned(shape: int | tuple[int, ...], dtype: type) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.empty(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: types.Type, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = ir.IntType(1) if vector.dtype == types.boolean else manager[vector.dtype].get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    """A pointer to `target`, from the array and the position that lead a call's arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    position = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [position]), target.as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: types.Type, vector: Vector) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(
        empty, context.cast(builder, value, kind, vector.dtype), cgutils.int32_t(0)
    )
    return builder.shuffle_vector(
        first, empty, ir.Constant(ir.VectorType(cgutils.int32_t, vector.width), None)
    )


def _operator(function: Callable[..., Any], instruction: Callable[..., Any], compares: bool = False) -> None:
    """Define `vector OP vector` and `vector OP number`, lane by lane."""

    def result(left: Any, right: Any) -> Vector | None:
        if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
            return Vector(types.boolean, left.width) if compares else left
        return None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = _spread(context, builder, arguments[1], signature.args[1], signature.args[0])
        return instruction(builder, arguments[0], right)

    type_callable(function)(lambda context: result)
    lower_builtin(function, Vector, Vector)(lower)
    lower_builtin(function, Vector, types.Number)(lower)


_operator(operator.and_, ir.IRBuilder.and_)
_operator(operator.or_, ir.IRBuilder.or_)
_operator(operator.xor, ir.IRBuilder.xor)
_operator(operator.lshift, ir.IRBuilder.shl)
_operator(operator.rshift, ir.IRBuilder.lshr)
_operator(operator.add, ir.IRBuilder.fadd)
_operator(operator.sub, ir.IRBuilder.fsub)
_operator(operator.mul, ir.IRBuilder.fmul)
_operator(operator.gt, lambda builder, left, right: builder.fcmp_ordered(">", left, right), compares=True)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, position: Any, width: Any) -> Any:
    """The `width` elements from `position` on."""
    vector = Vector(array.dtype, width.literal_value)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = context.get_value_type(vector)
        return builder.load(_address(context, builder, signature, arguments, target), align=1)

    return vector(array, position, width), lower


@intrinsic
def store(typing: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write a vector from `position` on."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, signature, arguments, arguments[2].type), align=1
        )

    return types.void(array, position, vector), lower


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Start fetching an element into the cache."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, cgutils.int8_t)
        read, keep, data = map(cgutils.int32_t, (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, read, keep, data])

    return types.void(array, position), lower


@intrinsic
def any_bit(typing: Any, vector: Any) -> Any:
    """Whether any bit of an integer vector is set."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.or.v{vector.width}i{vector.dtype.bitwidth}"
        merged = _call(builder, name, arguments[0].type.element, arguments)
        return builder.icmp_unsigned("!=", merged, merged.type(0))

    return types.boolean(vector), lower


@intrinsic
def ones_if(typing: Any, condition: Any) -> Any:
    """-1 or 0, to AND with. The compiler would make any plainer form a branch, and mispredict it."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.sext(arguments[0], ir.IntType(64))
        return builder.asm(ir.FunctionType(mask.type, [mask.type]), "", "=r,0", [mask], side_effect=False)

    return types.int64(types.boolean), lower


@intrinsic
def times_plus(typing: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """`vector * factor + addend` in one step. Left to the compiler, some lanes might round differently."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        terms = [
            _spread(context, builder, *term, vector) for term in zip(arguments, signature.args, strict=True)
        ]
        return _call(builder, f"llvm.fmuladd.v{vector.width}f{vector.dtype.bitwidth}", terms[0].type, terms)

    return vector(vector, factor, addend), lower


@intrinsic
def where(typing: Any, comparison: Any, yes: Any, no: Any) -> Any:
    """Choose lane by lane between float32 vectors or numbers."""
    vector = Vector(types.float32, comparison.width)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choices = [_spread(context, builder, arguments[at], signature.args[at], vector) for at in (1, 2)]
        return builder.select(arguments[0], *choices)

    return vector(comparison, yes, no), lower


@intrinsic
def shift_in(typing: Any, bits: Any, comparison: Any) -> Any:
    """Move each lane of `bits` up by one, and put the comparison's outcome in its lowest bit."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        doubled = builder.add(arguments[0], arguments[0])
        return builder.sub(doubled, builder.sext(arguments[1], doubled.type))

    return bits(bits, comparison), lower


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
