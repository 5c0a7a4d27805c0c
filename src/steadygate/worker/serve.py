"""The worker process's main loop."""

from __future__ import annotations

import os
import queue
import threading
from typing import IO, Any

from .host import Host
from .wire import receive, send


def serve() -> None:
    # Move the messages off stdin and stdout, so that a model's own I/O cannot corrupt them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    host = Host()
    while True:
        for reply in host.answer(**waiting.get()):
            send(replies, reply)
        send(replies, None)


def _listen(requests: IO[bytes], waiting: queue.SimpleQueue[Any]) -> None:
    """Queue the requests. Once the gate is gone, end this process."""
    try:
        while True:
            waiting.put(receive(requests))
    finally:
        os._exit(1)
