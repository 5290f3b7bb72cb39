"""`python -m wann_atari` is `wann-atari`."""

import sys

from wann_atari.cli import main

if __name__ == "__main__":
    sys.exit(main())
