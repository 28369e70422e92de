"""Choosing between two integers without a branch, for tests that the processor cannot guess."""

from typing import Any

from numba import config, types
from numba.extending import intrinsic


def _choose(context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Unless it is told, LLVM turns such a choice in a loop back into a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


choose: Any = (lambda test, a, b: a if test else b) if config.DISABLE_JIT else intrinsic(_choose)
