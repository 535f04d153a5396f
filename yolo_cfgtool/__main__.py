"""The program as a process of its own, which it may tune as a library must not."""

import atexit
import gc
import os
import sys

from .cli import main


def run() -> None:
    """Run the command line, and exit with its status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting a pool costs more than our small products gain
    gc.set_threshold(500_000)  # modules and labels are many objects, and all stay in use
    atexit.register(gc.freeze)  # spares the last collection
    sys.exit(main())


if __name__ == "__main__":
    run()
