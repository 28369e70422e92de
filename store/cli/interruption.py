"""Making Ctrl-C prompt, whatever the command is doing."""

import os
import signal
import socket
import threading
import time

INTERRUPTED = 130

_GRACE_SECONDS = 0.7


def watch_for_interrupt() -> None:
    """End the process if it has not unwound by itself soon after Ctrl-C.

    Python acts on a signal only between calls into SQLite or numpy, and a few of those cannot be
    cut short. To a store this is a kill, which it is built to survive.
    """
    listener, speaker = socket.socketpair()
    speaker.setblocking(False)
    signal.set_wakeup_fd(speaker.detach())

    def watch() -> None:
        while listener.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(_GRACE_SECONDS)
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, name="ngramstore-interrupt", daemon=True).start()
