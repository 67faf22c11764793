"""Explicit vectors for numba, in portable LLVM instructions.

A *vector* holds one number for each of `LANES` networks. A *tile* holds `ROWS` vectors, each for
its own data row, which gives the processor independent work to overlap. Nothing here mixes lanes,
so one network cannot affect another. Positions in arrays count vectors or tiles, and are not
checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from . import processor

LANES = processor.lanes()
ROWS = 4

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FUSE = ("contract",)  # allows fused multiply-adds, and no other reordering
_FLUSH_DENORMALS = 0x8040  # in x86's MXCSR register
_IS_X86 = processor.target()[0] == "x86_64"


class Floats(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"nnhyptest.Floats({count})")


@register_model(Floats)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Floats) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.count))


VECTOR, TILE = Floats(LANES), Floats(LANES * ROWS)


def _shuffled(builder: Any, value: Any, positions: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(positions)), positions)
    return builder.shuffle_vector(value, value, mask)


def _widened(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """A number in every place, or a vector in every row of a tile."""
    if not isinstance(kind, Floats):
        number = context.cast(builder, value, kind, types.float32)
        single = builder.insert_element(ir.VectorType(_FLOAT, 1)(ir.Undefined), number, _INT(0))
        return _shuffled(builder, single, [0] * count)
    return _shuffled(builder, value, [i % kind.count for i in range(count)])


def _elementwise(emit: Callable[..., Any], *kinds: Any) -> Any:
    widest = max((k for k in kinds if isinstance(k, Floats)), key=lambda k: k.count)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widened(context, builder, v, k, widest.count) for v, k in pairs))

    return widest(*kinds), generate


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _elementwise(lambda bd, x, y: getattr(bd, instruction)(x, y, flags=_FUSE), a, b)

    @overload(function)
    def resolve(a: Any, b: Any) -> Any:
        if isinstance(a, Floats) or isinstance(b, Floats):

            def implementation(a: Any, b: Any) -> Any:
                return apply(a, b)

            return implementation
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(value.type, [value.type])
    full_name = f"llvm.{name}.v{value.type.count}f32"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [value])


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return _elementwise(lambda builder, x: _call(builder, "sqrt", x), a)


@intrinsic
def exp(_: Any, a: Any) -> Any:
    return _elementwise(lambda builder, x: _call(builder, "exp", x), a)


@intrinsic
def clamp(_: Any, a: Any, low: Any, high: Any) -> Any:
    """A NaN stays a NaN, so that divergence shows."""

    def emit(builder: Any, x: Any, lower: Any, upper: Any) -> Any:
        x = builder.select(builder.fcmp_ordered(">", lower, x), lower, x)
        return builder.select(builder.fcmp_ordered("<", upper, x), upper, x)

    return _elementwise(emit, a, low, high)


def _filled(kind: Floats) -> Any:
    @intrinsic
    def fill(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _widened(context, builder, values[0], signature.args[0], kind.count)

        return kind(value), generate

    return fill


def _address(context: Any, builder: Any, signature: Any, values: Any, kind: Floats) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    pointer = builder.bitcast(data, context.get_value_type(kind).as_pointer())
    return builder.gep(pointer, [values[1]], inbounds=True)


def _loaded(kind: Floats) -> Any:
    @intrinsic
    def read(_: Any, array: Any, position: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(_address(context, builder, signature, values, kind), align=4)

        return kind(array, types.intp), generate

    return read


as_vector, as_tile = _filled(VECTOR), _filled(TILE)
vector, tile = _loaded(VECTOR), _loaded(TILE)


@intrinsic
def store(_: Any, array: Any, position: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, value), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), generate


@intrinsic
def add_products(_: Any, total: Any, a: Any, b: Any) -> Any:
    """The vector `total` plus the sum over rows of the tiles' product."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = values[0]
        for row in range(ROWS):
            places = list(range(row * LANES, (row + 1) * LANES))
            x, y = (_shuffled(builder, value, places) for value in values[1:])
            result = builder.fadd(builder.fmul(x, y, flags=_FUSE), result, flags=_FUSE)
        return result

    return VECTOR(VECTOR, TILE, TILE), generate


def _control_register(builder: Any, action: str, slot: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{action}mxcsr")
    builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])


@intrinsic
def flush_denormals(_: Any) -> Any:
    """Treat tiny numbers as 0, and return the mode for `restore_denormals`.

    Under Adam and L2 an unused weight decays into them, and some x86 processors then slow a
    hundredfold. Arm's do not.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not _IS_X86:
            return _INT(0)
        slot = cgutils.alloca_once(builder, _INT)
        _control_register(builder, "st", slot)
        before = builder.load(slot)
        builder.store(builder.or_(before, _INT(_FLUSH_DENORMALS)), slot)
        _control_register(builder, "ld", slot)
        return before

    return types.int32(), generate


@intrinsic
def restore_denormals(_: Any, mode: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _IS_X86:
            _control_register(builder, "ld", cgutils.alloca_once_value(builder, values[0]))
        return context.get_dummy_value()

    return types.none(types.int32), generate
