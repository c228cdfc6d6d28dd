#!/usr/bin/env python3
"""Run everyway beside plain C searches and print the ratios. Needs Linux and `cc`; see docs/performance.md."""

import sys
from pathlib import Path

if __name__ == "__main__":
    import typer

    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from benchmarks.main import benchmark

    typer.run(benchmark)
