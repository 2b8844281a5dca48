"""Where work runs: threads on this machine, or a dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from gridet.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


@contextmanager
def execution(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the dask work inside on `workers` threads, or on the cluster at the address `scheduler`."""
    import dask.threaded

    # Naming the default scheduler spares dask the import of `distributed`.
    local = dask.config.get("scheduler", None) or dask.threaded.get
    threads = dask.config.set({"num_workers": workers} if workers else {}, scheduler=local)
    with threads, threadpool_limits(1, "blas"):  # its own threads would only spin beside ours
        if scheduler is None:
            yield
            return
        from distributed import Client

        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No dask scheduler answers at {scheduler} ({error}). Start one with `dask scheduler`, "
                "or leave out --scheduler to run on this machine."
            ) from error
        # A continent's tiles make a graph of some MB, which is no fault.
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "200MB"}):
            yield


def cluster_client() -> Any:
    """The client of the cluster that dask work now goes to, or None if it runs on this machine."""
    from dask.base import get_scheduler

    client = getattr(get_scheduler(), "__self__", None)
    return client if hasattr(client, "nthreads") else None


def thread_count(workers: int | None = None) -> int:
    """`workers` if given, else what `execution` set, else every core."""
    if workers:
        return workers
    import dask.system

    return dask.config.get("num_workers", None) or dask.system.CPU_COUNT


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """`map` on threads, in order. Keep items short: Ctrl-C waits for those that have started."""
    items = list(items)
    if len(items) <= 1 or (count := thread_count(workers)) == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
