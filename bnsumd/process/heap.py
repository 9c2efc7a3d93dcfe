"""The C library's heap, for a process that does heavy work and then ends."""

import ctypes
from contextlib import suppress

M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX = -1, -4, -8  # from glibc's malloc.h


def keep_freed_memory() -> None:
    """Has all threads reuse what any has freed, instead of handing it back to the kernel.

    The models free large blocks at every step, and the kernel would have to clear each one anew.
    """
    with suppress(AttributeError):  # only glibc has these settings
        for setting, value in ((M_TRIM_THRESHOLD, 1 << 30), (M_MMAP_MAX, 0), (M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(setting, value)
