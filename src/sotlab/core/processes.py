"""Spreads work over the cores, in forked processes that need no imports and no pickled input."""

import atexit
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

from threadpoolctl import threadpool_limits

from sotlab.core.errors import SotlabError
from sotlab.core.progress import console
from sotlab.core.signals import handled_by_launcher, ignore

_POLL_SECONDS = 0.1
_MOST_PROCESSES = 16


def cores() -> int:
    """Return this job's share of the cores: OMP_NUM_THREADS, or all that it has been granted."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(share), 1) if share.isdecimal() else granted_cores()


def granted_cores() -> int:
    """Return this process's cores. Slurm and torchrun need not bind it to them."""
    import joblib  # It knows a container's limits, and takes a moment to import.

    granted = int(os.environ.get("SLURM_CPUS_PER_TASK", 0)) or joblib.cpu_count()
    return max(min(granted, joblib.cpu_count()) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)


def usual_processes() -> int:
    """Return one for each core, up to a number that bounds their memory."""
    return min(cores(), _MOST_PROCESSES)


def can_fork() -> bool:
    """The system libraries of macOS do not survive a fork, and a daemon may have no children."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def forked_map[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[tuple[int, Result]]:
    """Yield each item's place and result as it is done. The items are begun in their order.

    Each process has one thread. A failure, or leaving the loop, ends them all.
    """
    if min(processes, len(items)) < 2 or not can_fork():
        yield from enumerate(map(work, items))
        return
    context, children = multiprocessing.get_context("fork"), {}
    taken = context.Value("q", 0)
    with ExitStack() as running:
        for _ in range(min(processes, len(items))):
            results, sender = context.Pipe(duplex=False)
            with sender:
                serve = partial(_serve, work, items, taken, sender)
                children[results] = running.enter_context(forked(serve))
        while children:
            for results in cast(list[Connection], wait(list(children))):
                try:
                    place, result = results.recv()
                except (EOFError, OSError):
                    (child := children.pop(results)).join()
                    _require_success(child.exitcode)
                    continue
                if place is None:
                    raise result
                yield place, result


@contextmanager
def forked(work: Callable[[], None]) -> Iterator[BaseProcess]:
    """Do the work in a silent process with one thread, which is killed when the block ends."""
    child = multiprocessing.get_context("fork").Process(target=_live, args=[work], daemon=True)
    # Python warns of the other threads, whose locks the child never touches.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    atexit.register(child.kill)  # A generator that is never closed would leave it running.
    try:
        yield child
    finally:
        atexit.unregister(child.kill)
        child.kill()
        child.join(_POLL_SECONDS)  # One of a low priority may have to wait for its turn to end.


def _live(work: Callable[[], None]) -> None:
    gc.freeze()  # Freeing the parent's garbage could wait for threads that are not here.
    ignore([signal.SIGINT, signal.SIGTERM, *handled_by_launcher()])  # The parent ends it.
    end_with_parent()
    console.quiet = True
    # The parent's pools of threads are gone, and OpenMP would wait for them for ever.
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    work()
    os._exit(0)  # The parent's buffers and exit handlers are not this process's to run.


def _require_success(status: int | None) -> None:
    if status:
        raise SotlabError(
            f"A worker process ended with status {status}. If memory ran out, use fewer of them, "
            "as with OMP_NUM_THREADS=1."
        )


def _serve(
    work: Callable[[Any], Any], items: Sequence[Any], taken: Any, parent: Connection
) -> None:
    try:
        while True:
            with taken.get_lock():
                place, taken.value = taken.value, taken.value + 1
            if place >= len(items):
                break
            parent.send((place, work(items[place])))
    except Exception as error:
        parent.send((None, _sendable(error, traceback.format_exc())))


def _sendable(error: Exception, trace: str) -> Exception:
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:  # Not every exception can be rebuilt from its arguments.
        return RuntimeError(trace)
    copy.add_note(trace)
    return copy


def end_with_parent() -> None:
    """Make a worker process end when its parent does, even if that is killed."""
    if parent := multiprocessing.parent_process():
        _watch(parent.pid)


@cache
def _watch(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
