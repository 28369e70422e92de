"""Making Ctrl-C prompt, whatever the command is doing."""

import os
import signal
import socket
import sys
import threading
import time

from ..runtime import commits

INTERRUPTED = 130

_GRACE_SECONDS = 0.6
_TOO_LATE = b"\nThe change was already being saved. Look at the store before you repeat it.\n"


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
        if commits.begun.intersection(sys.argv):
            os.write(2, _TOO_LATE)
        time.sleep(_GRACE_SECONDS)
        os._exit(INTERRUPTED)

    threading.Thread(target=watch, name="ngramstore-interrupt", daemon=True).start()
