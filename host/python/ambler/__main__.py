"""The `ambler` command, for those who installed the wheel."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler only sets a flag, which nothing would look at until the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["ambler", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
