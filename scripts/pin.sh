#!/bin/sh
# Rewrites constraints.txt with the newest versions that fit pyproject.toml.
# Run it with the oldest supported Python, so that the pins install on all of them.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch"
"$scratch/bin/pip" install --quiet -e '.[all,test]'
{
    echo "# The versions that the tests pass with. Written by scripts/pin.sh."
    "$scratch/bin/pip" list --format freeze --exclude focuscrawl --exclude pip
} > constraints.txt
