"""`python -m clsan` and the `clsan` script, which become the command."""

import os
import signal
import sys
from typing import NoReturn

from ._enabling import COMMAND


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execve(COMMAND, [str(COMMAND), *sys.argv[1:]], {**os.environ, "CLSAN_PYTHON": sys.executable})
    except OSError as error:
        print(f"clsan: cannot run '{COMMAND}': {error.strerror}; install the package again", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
