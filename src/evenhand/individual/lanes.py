"""A numba type for `WIDTH` floats that are worked on at once, in the processor's vector registers.

Numba vectorises loops by itself, but in loops as short as the search's most of the time goes on
setting them up. Lanes take +, − and * with lanes or floats, and compile for any processor.

Numba's cache watches `kernel.py` alone, so touch that file after changing this one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from evenhand.individual.kd_tree import WIDTH

VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class Lanes(types.Type):  # type: ignore[misc]
    pass


LANES = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _spread(builder: Any, value: Any) -> Any:
    if value.type == VECTOR:
        return value
    first = builder.insert_element(VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _, builder, __, given: emit(builder, *(_spread(builder, v) for v in given))


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (LANES(a), _lowering(emit)))


def _binary(emit: Callable[..., Any], result: Any = LANES) -> Any:
    return intrinsic(lambda _, a, b: (result(a, b), _lowering(emit)))


def _llvm(name: str) -> Callable[..., Any]:
    kind, name = ir.FunctionType(VECTOR, [VECTOR]), f"llvm.{name}.v{WIDTH}f64"
    return lambda b, x: b.call(cgutils.get_or_insert_function(b.module, kind, name), [x])


def _bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _define(symbol: Any, emit: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda a, b: LANES if LANES in (a, b) else None)
    for operands in ((LANES, LANES), (LANES, types.float64), (types.float64, LANES)):
        lower_builtin(symbol, *operands)(_lowering(emit))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)

spread = _unary(lambda _, x: x)
magnitude = _unary(_llvm("fabs"))
root = _unary(_llvm("sqrt"))
# Where either operand is NaN, these two give the second.
least = _binary(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
most = _binary(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
above = _binary(_bits, types.int64)
"""A bit for each lane in which the first is greater."""


def _load(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, given[0]).data
    return builder.load(builder.gep(builder.bitcast(data, VECTOR.as_pointer()), given[1:]), align=8)


load = intrinsic(
    lambda _, array, row: (LANES(array, types.intp), _load) if array.layout == "C" else None
)
"""A row of a contiguous array whose last axis has `WIDTH` floats, the other axes counted as one."""
lane = intrinsic(
    lambda _, lanes, index: (types.float64(lanes, index), lambda _, b, __, v: b.extract_element(*v))
)
lowest_bit = intrinsic(
    lambda _, bits: (bits(bits), lambda _, b, __, v: b.cttz(v[0], cgutils.true_bit))
)
