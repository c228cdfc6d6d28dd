#!/usr/bin/env python3
"""Run a job (by default ring 12, every catalogued snake and the 3x3x3 survey), then write the report."""

import sys

from _everyway_launch import main

if __name__ == "__main__":
    main(["all", *sys.argv[1:]])
