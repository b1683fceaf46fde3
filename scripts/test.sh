#!/bin/sh
# Installs what the tests need into .venv, and runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/pip install --quiet -c constraints.txt -e '.[all,test]'
# The tests mostly wait for servers and delays, so more workers than cores still pays.
exec .venv/bin/pytest -n 4 "$@"
