"""The command line."""

import contextlib
import os
import sys
from collections.abc import Sequence

FINE = 0
FOUND = 1
FAILED = 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports these signals


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line with these arguments, or with the process's own, and return the exit status."""
    try:
        try:
            from .dispatch import dispatch

            return dispatch(argv)
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_pending_output()
        return PIPE_CLOSED
    except OSError as error:
        _drop_pending_output()
        return _report_failure(f"{error.filename or 'the output'}: {error.strerror}. Fix that and run it again.")
    except MemoryError:
        return _report_failure("Out of memory. Give a sample of the labels, or check that these are the right files.")


def _drop_pending_output() -> None:
    """Python flushes again on its way out, and would report the same failure with a traceback."""
    with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


def _report_failure(message: str) -> int:
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr)
    return FAILED
