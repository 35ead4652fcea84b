"""The `microsvm` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait until the command returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(["microsvm", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
