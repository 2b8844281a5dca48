"""The two steps of a sift that touch every value, as vector instructions.

The compiler cannot find these itself, because both work past the end of the stretch that is wanted.
Callers leave `STEPS` spare values after the series. LLVM maps the vectors to any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

VALUES = 8
STEPS = 32


def _pointer(context: Any, builder: Any, kind: Any, array: Any, index: Any, width: int) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(ir.DoubleType(), width).as_pointer())


def _repeated(builder: Any, value: Any, width: int) -> Any:
    blank, index = ir.VectorType(value.type, width)(None), ir.IntType(32)
    first = builder.insert_element(blank, value, index(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(index, width)(None))


def _store_cubic(typing: Any, out: Any, start: Any, offset: Any, coefficients: Any) -> Any:
    """Write a cubic (highest power first) at offset, offset + 1, ... to `VALUES` places from `start`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, index, first, terms = arguments
        ramp = ir.VectorType(ir.DoubleType(), VALUES)([float(offset) for offset in range(VALUES)])
        x = builder.fadd(_repeated(builder, first, VALUES), ramp)
        total, *lower = (_repeated(builder, builder.extract_value(terms, k), VALUES) for k in range(4))
        for term in lower:
            total = builder.fadd(builder.fmul(total, x, flags=["contract"]), term, flags=["contract"])
        builder.store(total, _pointer(context, builder, out, array, index, VALUES), align=8)

    return types.void(out, types.intp, types.float64, types.UniTuple(types.float64, 4)), emit


def _step_bits(typing: Any, series: Any, start: Any, flat: Any) -> Any:
    """Bit sets of which of the `STEPS` steps from `start` rise, and which fall, by more than `flat`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index, limit = arguments
        here, following = (
            builder.load(_pointer(context, builder, series, array, place, STEPS), align=8)
            for place in (index, builder.add(index, index.type(1)))
        )
        step = builder.fsub(following, here)
        rises = builder.fcmp_ordered(">", step, _repeated(builder, limit, STEPS))
        falls = builder.fcmp_ordered("<", step, _repeated(builder, builder.fneg(limit), STEPS))
        bits = [builder.zext(builder.bitcast(v, ir.IntType(STEPS)), ir.IntType(64)) for v in (rises, falls)]
        return context.make_tuple(builder, signature.return_type, bits)

    return types.UniTuple(types.int64, 2)(series, types.intp, types.float64), emit


def _lowest_bit(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


store_cubic: Callable[..., None] = intrinsic(_store_cubic)
step_bits: Callable[..., tuple[int, int]] = intrinsic(_step_bits)
lowest_bit: Callable[..., int] = intrinsic(_lowest_bit)
