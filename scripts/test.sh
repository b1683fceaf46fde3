#!/bin/sh
# Installs what the tests need into .venv, and runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/pip install --quiet -c constraints.txt -e '.[all,test]'

# The cluster's tests start servers of their own. Unpacking Debian's packages, instead of
# installing them, needs no root and starts no service.
fetch_redis() (
    mkdir -p .venv/redis/lists/partial && cd .venv/redis || exit
    apt="apt-get -qq -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD/cache"
    $apt update || exit
    missing=$($apt --simulate --no-install-recommends install redis-server |
        awk '$1 == "Inst" { print $2 }')
    $apt download $missing || exit
    for package in ./*.deb; do dpkg-deb --extract "$package" root || exit; done
    libraries=$(find "$PWD/root" -name '*.so.*' -printf '%h\n' | sort -u | paste -sd:)
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
        "$libraries" "$PWD/root/usr/bin/redis-server" >redis-server
    chmod +x redis-server && ./redis-server --version && mv redis-server ../bin/
)
PATH="$PATH:$PWD/.venv/bin"
if ! command -v redis-server >/dev/null; then
    { command -v apt-get >/dev/null && fetch_redis; } ||
        echo "WARNING: redis-server is missing, so cluster mode will not be tested" >&2
fi

# The tests mostly wait for servers and delays, so more workers than cores still pays.
exec .venv/bin/pytest -n 4 "$@"
