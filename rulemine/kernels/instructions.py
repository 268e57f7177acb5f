"""Operations that LLVM has for many values at once, and that it does not find in a loop by itself."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic


def _instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


@_instruction
def popcount(_: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@_instruction
def lowest_bit(_: Any, word: Any) -> Any:
    defined_for_zero = ir.Constant(ir.IntType(1), 0)
    return numba.int64(numba.uint64), lambda _, builder, __, args: builder.cttz(args[0], defined_for_zero)


@_instruction
def within(_: Any, array: Any, word: Any, low: Any, high: Any) -> Any:
    """Bit i says whether `low <= array[64 * word + i] < high`. The array is contiguous, and `low <= high`."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = ir.VectorType(context.get_data_type(array.dtype), 64)
        data = context.make_array(array)(context, builder, args[0]).data
        values = builder.load(builder.gep(builder.bitcast(data, lanes.as_pointer()), [args[1]]), align=1)
        firsts = (builder.insert_element(ir.Constant(lanes, None), each, ir.IntType(32)(0)) for each in args[2:])
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), 64), None)
        lows, highs = (builder.shuffle_vector(each, each, everywhere) for each in firsts)
        if isinstance(array.dtype, numba.types.Float):
            inside = builder.and_(builder.fcmp_ordered(">=", values, lows), builder.fcmp_ordered("<", values, highs))
        else:
            inside = builder.icmp_unsigned("<", builder.sub(values, lows), builder.sub(highs, lows))
        return builder.bitcast(inside, ir.IntType(64))

    return numba.uint64(array, numba.int64, array.dtype, array.dtype), generate


@_instruction
def add_four(_: Any, table: Any, row: Any, values: Any) -> Any:
    """Add four floats to a row of a contiguous table of four columns, in one step."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = ir.VectorType(ir.DoubleType(), 4)
        data = context.make_array(table)(context, builder, args[0]).data
        address = builder.gep(builder.bitcast(data, lanes.as_pointer()), [args[1]])
        addend = ir.Constant(lanes, None)
        for lane in range(4):
            addend = builder.insert_element(addend, builder.extract_value(args[2], lane), ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(address, align=8), addend), address, align=8)
        return context.get_dummy_value()

    return numba.void(table, numba.uint64, values), generate
