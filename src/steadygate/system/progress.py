"""Progress as plain lines, few enough for a CI log."""

import time
from collections.abc import Callable

QUIET_SECONDS = 5.0


class Progress:
    """Reports progress: `say` always, and `advance` only after QUIET_SECONDS of silence."""

    def __init__(self, listener: Callable[[str], None] | None = None) -> None:
        self._listener = listener
        self._last = time.monotonic()

    def say(self, line: str) -> None:
        self._last = time.monotonic()
        if self._listener:
            self._listener(line)

    def advance(self, step: str, done: int, total: int) -> None:
        if done < total and time.monotonic() - self._last >= QUIET_SECONDS:
            self.say(f"{step}: {done:,} of {total:,}")
