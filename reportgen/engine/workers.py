"""Runs tasks in this process, in local processes or on a Dask cluster.

A task is `function(bench, *arguments)`. The bench, which holds the table, goes to each worker once.
"""

import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Protocol

import joblib
from threadpoolctl import ThreadpoolController

from reportgen.errors import InputError
from reportgen.processes import Pool

_benches: dict[str, Any] = {}


class Pending(Protocol):
    def done(self) -> bool: ...

    def result(self) -> Any: ...


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded() -> Any:
    """Threads within a fit would compete with the workers, and change the rounding."""
    return _thread_pools().limit(limits=1)


def _call(key: str, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    with single_threaded():
        return function(_benches[key], *arguments)


def _hold(key: str, bench: Any) -> None:
    _benches[key] = bench


class _Later:
    """Runs in this process, when its result is asked for."""

    def __init__(self, *call: Any) -> None:
        self._call = call

    def done(self) -> bool:
        return False

    def result(self) -> Any:
        return _call(*self._call)


class Workers:
    def __init__(
        self, bench: Any, jobs: int | None, scheduler: str | None = None, forks: bool = False
    ) -> None:
        self._key, self._forks = f"reportgen-{uuid.uuid4().hex}", forks
        self.count = jobs or joblib.cpu_count()
        self._pool: Pool | None = None
        self._client = _connect(scheduler, self._key, bench) if scheduler else None
        _benches[self._key] = bench
        if self._client:
            self.count = max(sum(self._client.nthreads().values()), 1)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Pending:
        if self._client:
            return self._client.submit(_call, self._key, function, _Opaque(arguments), pure=False)
        if self.count == 1:
            return _Later(self._key, function, arguments)
        # We keep the built-in models to one thread; a user's may start threads of its own.
        self._pool = self._pool or Pool(
            self.count, self._forks, _hold, self._key, _benches[self._key]
        )
        return self._pool.submit(_call, self._key, function, arguments)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        del _benches[self._key]
        if self._client:
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.unregister_worker_plugin(self._key)
            self._client.close()
            if kind and kind.__module__.startswith("distributed"):
                raise InputError(
                    f"The Dask cluster could not finish the fits ({kind.__name__}). Check its "
                    "logs and its workers' memory, or run without --scheduler."
                ) from error
        elif self._pool:
            self._pool.close()


class _Opaque(tuple[Any, ...]):
    """Arguments that Dask passes on whole, rather than searching them for tasks."""

    __slots__ = ()


def _connect(address: str, key: str, bench: Any) -> Any:
    try:
        from distributed import Client, WorkerPlugin
    except ImportError as error:
        raise InputError(
            "--scheduler needs Dask. In reportgen's folder, run: pip install '.[dask]'"
        ) from error

    class ShareBench(WorkerPlugin):
        """The scheduler hands this to every worker, those that join later too."""

        def setup(self, worker: Any) -> None:
            from reportgen.engine import workers

            workers._benches[key] = bench

        def teardown(self, worker: Any) -> None:
            from reportgen.engine import workers

            workers._benches.pop(key, None)

    try:
        client = Client(address, timeout=10, set_as_default=False)
        client.wait_for_workers(1, timeout=30)
        client.register_plugin(ShareBench(), name=key)
    except (OSError, ValueError, TypeError, ImportError) as error:
        raise InputError(
            f"Cannot use the Dask cluster at {address} ({error}). Check the address, and that it "
            "has workers with this version of reportgen installed."
        ) from error
    return client
