"""The `ngramstore` command."""

import gc
import os

from .cli.interruption import INTERRUPTED, watch_for_interrupt


def main() -> None:
    # No command multiplies matrices, and OpenBLAS's idle threads spin on a core that we need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage. Collecting rarely saves a fifth of start-up.
    gc.set_threshold(1_000_000)
    watch_for_interrupt()
    try:
        from .cli.app import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
