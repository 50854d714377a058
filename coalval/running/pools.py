"""Threads, local processes, a Dask cluster and the user's own executor, behind one way of handing out work."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import Any

from coalval.errors import CoalvalError
from coalval.running.shipping import Shipment, unpacked

_SMALL = 1 << 16
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_worker = threading.local()


def on_a_worker() -> bool:
    """Whether this thread is doing a pool's work, and so must not wait for a pool itself."""
    return getattr(_worker, "busy", False)


def _work(function: Callable[[Any], Any], item: Any) -> tuple[Any]:
    _worker.busy = True
    try:
        return (function(item),)
    finally:
        _worker.busy = False


def _shipped_work(label: str, packed: bytes | None, item: Any) -> tuple[Any] | None:
    function = unpacked(label, packed)
    return None if function is None else _work(function, item)


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@cache
def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise CoalvalError("A scheduler needs Dask. Install coalval with the extra [dask].") from None
    except (OSError, ValueError) as error:
        raise CoalvalError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


class Pool:
    """An executor, and how many tasks it can run at once."""

    def __init__(self, executor: Any) -> None:
        self._client = executor if hasattr(executor, "scatter") else None
        self._executor = executor if self._client is None else executor.get_executor(pure=False)
        own = (
            getattr(executor, "_max_workers", 8)
            if self._client is None
            else sum(executor.nthreads().values())
        )
        self.capacity = max(own, 1)

    def _submit(self, shipment: Shipment, item: Any, missed: bool = False) -> Future:
        if isinstance(self._executor, ThreadPoolExecutor):
            return self._executor.submit(_work, shipment.function, item)
        if self._client is not None and shipment.placed is None:
            # As a task's result, and not scattered, it outlives any worker that holds it.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                shipment.placed = self._client.submit(bytes, shipment.packed, key=f"coalval-{shipment.label}")
        packed = shipment.packed if missed or len(shipment.packed) < _SMALL else None
        return self._executor.submit(_shipped_work, shipment.label, shipment.placed or packed, item)

    def outputs(self, shipment: Shipment, items: Iterable[Any], ordered: bool) -> Iterator[Any]:
        """Each item's output, in order or as it comes. Items are taken only as there is room for them."""
        numbered, pending, held, due = enumerate(items), dict[Future, tuple[int, Any]](), dict[int, Any](), 0
        try:
            while True:
                room = min(2 * self.capacity - len(pending), 8 * self.capacity - len(held))
                for number, item in islice(numbered, max(room, 0)):
                    pending[self._submit(shipment, item)] = number, item
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    number, item = pending.pop(future)
                    if (found := future.result()) is None:
                        pending[self._submit(shipment, item, missed=True)] = number, item
                    else:
                        held[number if ordered else due + len(held)] = found[0]
                while due in held:
                    yield held.pop(due)
                    due += 1
        except BrokenExecutor as error:
            raise CoalvalError(
                "A worker stopped abruptly, as one does on a crash or without memory."
            ) from error
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def pool(workers: int, executor: Any, threads: bool) -> Iterator[Pool]:
    """The user's executor or cluster, if there is one, and otherwise local threads or processes."""
    if executor is not None:
        yield Pool(_client(executor) if isinstance(executor, str) else executor)
        return
    import loky

    cores = loky.cpu_count()
    workers = cores if workers == -1 else workers
    with ExitStack() as unless_done:
        if threads:
            own = ThreadPoolExecutor(workers)
            unless_done.callback(own.shutdown, wait=False)
            yield Pool(own)
        else:
            limits = dict.fromkeys(_THREAD_LIMITS, str(max(cores // workers, 1)))
            own = loky.get_reusable_executor(
                workers, timeout=30, initializer=_leave_interrupts_to_the_parent, env=limits
            )
            unless_done.callback(own.shutdown, kill_workers=True)  # type: ignore[call-arg]
            yield Pool(own)
            unless_done.pop_all()
