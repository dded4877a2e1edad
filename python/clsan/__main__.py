"""`python -m clsan` and the `clsan` script, which become the command."""

import itertools
import os
import signal
import sys
from typing import NoReturn

from ._enabling import COMMAND


def _with_interpreter(words: list[str]) -> list[str]:
    """As for pdb and cProfile, `-m MODULE` after the flags runs a module with this Python."""
    flags = list(itertools.takewhile(lambda word: word.startswith("--"), words))
    rest = words[len(flags) :]
    return [*flags, sys.executable, *rest] if rest[:1] == ["-m"] else words


def main() -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    try:
        os.execve(
            COMMAND, [str(COMMAND), *_with_interpreter(sys.argv[1:])], {**os.environ, "CLSAN_PYTHON": sys.executable}
        )
    except OSError as error:
        print(f"clsan: cannot run '{COMMAND}': {error.strerror}; install the package again", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
