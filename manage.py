#!/usr/bin/env python
"""The same as `biomarker-portal manage`."""

import sys

from biomarker_portal.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]], prog_name="biomarker-portal")
