"""The `kf` command that the wheel carries."""

import os
import signal
import sys

from kf.library import library_path


def main() -> None:
    command = library_path().parents[1] / "bin/kf"
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["kf", *sys.argv[1:]])


if __name__ == "__main__":
    main()
