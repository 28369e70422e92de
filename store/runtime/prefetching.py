"""Asking the processor for memory early, so that many lookups wait for it at once."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

_FOR_READING, _KEEP_CLOSE, _DATA = 0, 3, 1


def _prefetch(context: Any, array: Any, place: Any) -> Any:
    """Fetch `array.flat[place]`. A place outside the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, *map(number, (_FOR_READING, _KEEP_CLOSE, _DATA))])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


prefetch: Any = (lambda array, place: None) if config.DISABLE_JIT else intrinsic(_prefetch)
