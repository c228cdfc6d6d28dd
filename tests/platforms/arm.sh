#!/usr/bin/env bash
# Run the default job on ARM, as qemu emulates it, and fail unless its counts and digests are those of results/reference.
#
#   apt-get install --no-install-recommends qemu-user libc6-arm64-cross
#   tests/platforms/arm.sh    # It also needs micromamba and uv, and takes some minutes.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

micromamba create --yes --quiet --prefix "$scratch/arm" --platform linux-aarch64 --channel conda-forge python=3.11
uv build --quiet --wheel --out-dir . "$repository"
uv pip install --quiet --python-platform aarch64-manylinux_2_28 --python-version 3.11 --only-binary :all: \
    --target arm/lib/python3.11/site-packages ./*.whl

qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu arm/bin/python3.11 -m everyway all --out out

diff <(cut -d, -f1-8 "$repository/results/reference/counts.csv" | sort) <(cut -d, -f1-8 out/counts.csv | sort)
echo "On ARM, the counts and digests are those of the reference."
