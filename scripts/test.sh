#!/bin/sh
# Installs what the tests need into .venv, and runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
[ -x .venv/bin/pip ] || "${PYTHON:-python3}" -m venv .venv
.venv/bin/pip install --quiet -c constraints.txt -e '.[all,test]'
# The tests start the product some hundreds of times.
.venv/bin/python -m compileall -q focuscrawl middlewares pipelines spiders

# The tests start Redis and Chromium themselves. Unpacking Debian's packages, instead of
# installing them, needs no root and starts no service.
fetch() (
    name=$1 program=$2 && shift 2
    mkdir -p ".venv/debian/$name/lists/partial" && cd ".venv/debian/$name" || exit
    apt="apt-get -qq -o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD/cache"
    $apt update || exit
    missing=$($apt --simulate --no-install-recommends install "$name" "$@" |
        awk '$1 == "Inst" { print $2 }')
    $apt download $missing || exit
    for package in ./*.deb; do dpkg-deb --extract "$package" root && rm "$package" || exit; done
    libraries=$(find "$PWD/root" -name '*.so*' -printf '%h\n' | sort -u | paste -sd:)
    # Chromium lays out no text without a font.
    echo "<fontconfig><dir>$PWD/root/usr/share/fonts</dir><dir>/usr/share/fonts</dir>
        <cachedir>$PWD/cache/fonts</cachedir></fontconfig>" >fonts.conf
    printf '#!/bin/sh\nFONTCONFIG_FILE="%s" LD_LIBRARY_PATH="%s" exec "%s" "$@"\n' \
        "$PWD/fonts.conf" "$libraries" "$PWD/root/$program" >"$name"
    chmod +x "$name" && "./$name" --version && mv "$name" ../../bin/
)
need() {
    command -v "$1" >/dev/null || { command -v apt-get >/dev/null && fetch "$@"; } ||
        echo "WARNING: $1 is missing, so the tests that need it will be skipped" >&2
}
PATH="$PATH:$PWD/.venv/bin"
need redis-server usr/bin/redis-server
need chromium usr/lib/chromium/chromium fonts-dejavu-core

# The tests mostly wait for servers and delays, so more workers than cores still pays.
exec .venv/bin/pytest -n 4 --dist worksteal "$@"
