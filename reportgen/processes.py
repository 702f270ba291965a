"""Starts worker processes that need no `__main__` guard and leave Ctrl-C to their parent."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any


def _end_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise wait for ever, holding the table."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _start(prepare: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()
    # Looking for garbage among inherited objects would copy the pages that they share.
    gc.freeze()
    prepare(*arguments)


class Pool:
    """Each worker first runs `prepare(*arguments)`.

    A fork saves a worker seconds of imports, but is sound only on Linux, and only while no library
    that the worker will use has threads running here. `may_fork` is the caller's word on that.
    """

    def __init__(
        self, workers: int, may_fork: bool, prepare: Callable[..., Any] = tuple, *arguments: Any
    ) -> None:
        start: dict[str, Any] = {"initializer": _start, "initargs": (prepare, *arguments)}
        self._unfinished: set[Future[Any]] = set()
        if may_fork and sys.platform == "linux":
            self._pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), **start)
        else:
            from joblib.externals import loky

            self._pool = loky.ProcessPoolExecutor(workers, **start)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        # Python warns of any fork in a process with threads, such as pyarrow's idle ones.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            future = self._pool.submit(function, *arguments)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def close(self) -> None:
        """Stops the workers at once, whatever they are doing."""
        if not isinstance(self._pool, ProcessPoolExecutor):
            # An idle one is left to exit by itself, so that it gives back its semaphores.
            self._pool.shutdown(kill_workers=any(not f.done() for f in list(self._unfinished)))
            return
        for process in list((self._pool._processes or {}).values()):
            process.kill()
        self._pool.shutdown(cancel_futures=True)
