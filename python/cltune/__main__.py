"""The `cltune` command."""

import os
import sys

from ._command import PROGRAM


def main() -> None:
    os.execv(PROGRAM, ["cltune", *sys.argv[1:]])


if __name__ == "__main__":
    main()
