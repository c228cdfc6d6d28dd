#!/usr/bin/env bash
# Run the default job with Windows's Python under Wine, and fail unless its counts and digests are those of
# results/reference. Wine is not Windows, so this shows only that nothing relies on Linux's own ways.
#
#   apt-get install --no-install-recommends wine wine64
#   tests/platforms/windows.sh    # It also needs micromamba and uv, and takes some minutes.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
export WINEPREFIX="$scratch/wine" WINEDEBUG=-all
trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT
cd "$scratch"

micromamba create --yes --quiet --prefix "$scratch/win" --platform win-64 --channel conda-forge python=3.11
uv build --quiet --wheel --out-dir . "$repository"
# Wine, not Windows, needs this version of Typer, Microsoft's own C library, and a coarser clock.
uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: \
    --target win/Lib/site-packages ./*.whl typer==0.16.0
export WINEDLLOVERRIDES="ucrtbase=n,b"
echo 'import time; time.time = lambda exact=time.time: round(exact(), 3)' >win/Lib/site-packages/sitecustomize.py

wine win/python.exe -m everyway all --workers 2 --out Dvořák </dev/null 2>&1 | cat

diff <(cut -d, -f1-8 "$repository/results/reference/counts.csv" | sort) <(cut -d, -f1-8 Dvořák/counts.csv | sort)
echo "Under Wine, the counts and digests are those of the reference."
