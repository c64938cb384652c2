"""`python -m vaxdes`."""

import sys

from vaxdes.cli import main

if __name__ == "__main__":
    sys.exit(main())
