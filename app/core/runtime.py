"""All tuning of the process: the garbage collector, the GIL's switch interval and glibc's malloc."""

import ctypes
import gc
import platform
import sys

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_YOUNG_OBJECTS = 10_000  # between collections; more than the requests under way hold
_SWITCH_SECONDS = 0.0002


def collect_less_often() -> None:
    """Loading the libraries makes many objects and frees none, so frequent collections are wasted."""
    gc.set_threshold(_YOUNG_OBJECTS)


def freeze_objects() -> None:
    """Exempts all present objects from garbage collection, which holds the GIL while it visits them."""
    gc.freeze()


def freeze_survivors() -> None:
    """Like `freeze_objects`, but frees recent garbage first. For a process that is answering requests."""
    gc.collect(generation=1)
    gc.freeze()


def switch_threads_sooner() -> None:
    """A thread gives up the GIL at every kernel. Beside one in Python, it would wait 5 ms each time."""
    sys.setswitchinterval(_SWITCH_SECONDS)


def tune_for_requests() -> None:
    """Call this once the server has started."""
    switch_threads_sooner()
    freeze_objects()
    collect_less_often()


def share_one_heap() -> None:
    """Call this before threads start. The free end of a thread's own heap cannot be handed back."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def reuse_large_blocks() -> None:
    """Dask has glibc hand every freed table back at once, so each sweep would fault its pages in anew."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)


def release_free_memory() -> None:
    """By itself, glibc holds on to the memory that loading a model took."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
