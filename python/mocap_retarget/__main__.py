"""The `retarget` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler only notes a Ctrl-C for Python code, and none runs until the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["retarget", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
