"""Settings of the whole process for a command that works once and exits. A library has no business making them."""

import gc
import os

_OBJECTS_PER_COLLECTION = 1_000_000
# Just under the most that glibc adapts to.
_LARGE_BLOCK = 30_000_000


def prepare() -> None:
    """Call it before NumPy is imported."""
    # Our matrix products are too small for threads, which spin while they wait for the next.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Nearly all that is allocated lives to the end, so frequent collections would find nothing.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    # Once glibc has freed a block, it reuses the memory of smaller ones and stops asking the kernel for each array.
    bytes(_LARGE_BLOCK)


def keep_to_the_end(value: object) -> None:
    """Leave it for the system to reclaim, which is quicker than freeing millions of objects one by one."""
    cycle = [value]
    cycle.append(cycle)
    gc.freeze()
