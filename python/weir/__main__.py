"""The `weir` command, for `python -m weir` and for the script that pip installs."""

import os
import signal
import sys

from ._compile import COMPILER


def main() -> None:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(COMPILER, ["weir", *sys.argv[1:]])


if __name__ == "__main__":
    main()
