"""The two ways to reach a model: in a worker process, or in this one."""

from __future__ import annotations

import contextlib
import os
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol

from steadygate import worker
from steadygate.sources.isolation.accounts import hand_over, share, worker_account
from steadygate.system.errors import GateError
from steadygate.system.variables import worker_variables
from steadygate.worker.wire import receive, send

if TYPE_CHECKING:
    import pandas as pd

Reply = dict[str, Any]
# The worker's package is copied, because the gate's own folder would bring its libraries along.
# Collecting garbage among the objects of the imports would take a tenth of its time.
_START = (
    "import gc, sys; gc.set_threshold(50_000); sys.path[0] = sys.argv.pop(); "
    "sys.path += filter(None, [sys.argv.pop()]); "
    "from steadygate_worker.serve import serve; serve()"
)
# A worker that is stuck in native code cannot notice that the gate was killed. This does, when its
# input closes, and then ends the worker's process group and removes its folder.
_WATCH = 'read -r _; kill -TERM "-$1" && sleep 1 && kill -KILL "-$1"; rm -rf "$2"'
_GONE = object()
LOG_TAIL = 1500


@dataclass(frozen=True)
class Interpreter:
    """A Python interpreter. `spare` is a folder to search last for packages that it lacks."""

    path: str
    spare: str = ""


class Channel(Protocol):
    def ask(self, request: str, slot: str, **arguments: Any) -> Iterator[Reply]:
        """Start a request. The replies must be read in the order of asking."""

    def pack(self, frame: pd.DataFrame) -> Any:
        """Return features in the form that a request carries."""


class InProcess:
    """Runs the estimators that were handed to the Python API."""

    def __init__(self) -> None:
        from steadygate.worker.host import Host

        self._host = Host()

    def ask(self, request: str, slot: str, **arguments: Any) -> Iterator[Reply]:
        return self._host.answer(request, slot, arguments)

    def pack(self, frame: pd.DataFrame) -> Any:
        return frame

    def close(self) -> None:
        self._host.close()


class WorkerProcess:
    """A child process that holds models. Close it to end it and all that it started."""

    def __init__(
        self, python: Interpreter, *, timeout: float, pass_env: Collection[str], folder: Path | None
    ) -> None:
        """Start it in the project's `folder` or, if it imports no project code, in an empty one."""
        self._timeout = timeout
        self._scratch = tempfile.TemporaryDirectory(
            prefix="steadygate-", ignore_cleanup_errors=True
        )
        scratch = Path(self._scratch.name)
        shutil.copytree(Path(worker.__file__).parent, scratch / "steadygate_worker")
        self._account = worker_account()
        hand_over(scratch, self._account)
        folders = ["JOBLIB_TEMP_FOLDER", *["HOME"] * bool(self._account)]
        self._log_tail = b""
        self._process = subprocess.Popen(
            [python.path, "-c", _START, python.spare, str(scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder or scratch,
            env=worker_variables(pass_env) | dict.fromkeys(folders, str(scratch)),
            start_new_session=True,
            **self._account,
        )
        self._watchdog = None
        if sys.platform != "win32":
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCH, "-", str(self._process.pid), str(scratch)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                start_new_session=True,
            )
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Threads do the blocking, so that a stuck model can be timed out.
        self._log_reader = _start_thread(self._keep_log_tail, self._process.stderr)
        _start_thread(self._write, self._process.stdin)
        _start_thread(self._read, self._process.stdout)

    def ask(self, request: str, slot: str, **arguments: Any) -> Iterator[Reply]:
        self._requests.put({"request": request, "slot": slot, "arguments": arguments})
        return self._collect(request)

    def pack(self, frame: pd.DataFrame) -> Any:
        from steadygate.worker.frames import pack_frame

        try:
            return pack_frame(frame)
        except TypeError as error:
            raise GateError(f"The features' {error}. Convert them.") from error

    def reach(self, path: str, side_files: Collection[str] = ()) -> str:
        """Return a path at which the worker can read this file or folder."""
        copies = Path(self._scratch.name, os.urandom(8).hex())
        return str(share(Path(path), side_files, copies, self._account))

    def close(self) -> None:
        self._requests.put(_GONE)
        if sys.platform != "win32":
            # joblib's tracker outlives this signal, just long enough to free its semaphores.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGTERM)
        self._process.kill()
        self._process.wait()
        if self._watchdog:
            with self._watchdog:
                self._watchdog.kill()
        self._scratch.cleanup()

    def _collect(self, request: str) -> Iterator[Reply]:
        while True:
            try:
                reply = self._replies.get(timeout=self._timeout)
            except queue.Empty:
                yield {
                    "fault": f"did not {request} within {self._timeout:g} seconds. If it is only "
                    "slow, raise --timeout."
                }
                return
            if reply is None:
                return
            yield self._explain_death(request) if reply is _GONE else reply

    def _explain_death(self, request: str) -> Reply:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        code = self._process.returncode or 0
        how = f"signal {-code}, {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"
        self._log_reader.join(1)
        said = self._log_tail.decode(errors="replace").strip()
        fix = ""
        if code == -getattr(signal, "SIGKILL", 0) != 0:
            fix = " The system sends that signal when memory runs out."
        elif missing := re.search(r"No module named '(numpy|pandas)'", said):
            fix = f" Its interpreter lacks {missing[1]}. Install that there."
        return {
            "fault": f"ended its process ({how}) when asked to {request}.{fix}",
            "detail": said,
        }

    def _keep_log_tail(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self._log_tail = (self._log_tail + chunk)[-LOG_TAIL:]

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            while (request := self._requests.get()) is not _GONE:
                send(stream, request)

    def _read(self, stream: IO[bytes]) -> None:
        # Whatever breaks the stream, the reader of the replies reports it.
        with contextlib.suppress(Exception), stream:
            while True:
                self._replies.put(receive(stream))
        self._replies.put(_GONE)


def _start_thread(work: Callable[[Any], None], stream: IO[bytes] | None) -> threading.Thread:
    thread = threading.Thread(target=work, args=(stream,), daemon=True)
    thread.start()
    return thread
