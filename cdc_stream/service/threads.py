"""Threads that work beside the one that decides."""

import contextlib
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

_NICER = 5


def background(name: str, threads: int = 1) -> ThreadPoolExecutor:
    """Where cores are few they give way, since everything waits for the deciding thread."""
    return ThreadPoolExecutor(threads, name, give_way)


def give_way() -> None:
    if sys.platform == "linux":  # elsewhere a priority is the whole process's
        with contextlib.suppress(OSError):
            own = os.getpriority(os.PRIO_PROCESS, os.getpid())
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), own + _NICER)
