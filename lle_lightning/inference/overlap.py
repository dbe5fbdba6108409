"""Reading and writing in the background while the model works."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor


def overlapped[Read, Done](
    items: Iterator[Read], work: Callable[[Read], Done], write: Callable[[Done], None]
) -> None:
    """`write(work(item))` for each item, in order, with at most three items in memory.

    `work` runs in the calling thread, where Ctrl-C arrives.
    """
    with ThreadPoolExecutor(2) as pool:
        reading, writing = pool.submit(next, items, None), None
        while (item := reading.result()) is not None:
            reading = pool.submit(next, items, None)
            done = work(item)
            if writing:
                writing.result()
            writing = pool.submit(write, done)
        if writing:
            writing.result()
