#!/usr/bin/env python3
"""Recount the datasets of a folder (by default results/latest), and write the report."""

import sys

from _everyway_launch import main

if __name__ == "__main__":
    main(["report", *sys.argv[1:]])
