#!/bin/sh
# Holds the imports to the layers in pyproject.toml.
# The three Scrapy folders install inside the package, so it is checked in that shape.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$root/focuscrawl" "$scratch"
cp -r "$root/middlewares" "$root/pipelines" "$root/spiders" "$scratch/focuscrawl"
cd "$scratch"
"$root/.venv/bin/lint-imports" "$root/pyproject.toml" --no-cache
