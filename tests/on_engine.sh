#!/bin/sh
# Runs one of the suites in cli/ on one engine.
# usage: on_engine.sh BIN PYTHON SUITE WORKERS BACKEND [KERNEL] [PRECISION]
set -eu
export MD_BIN="$1"
python=$2
tests=$(dirname "$0")
suite=$tests/cli/test_$3.py
workers=$4
shift 4
export MD_ENGINE="$*"
if [ "$1" = cuda ]; then
    "$MD_BIN/md-run" "$tests/../configs/phonons.cfg" --check | grep -q "on cpu" && exit 77
fi
exec "$python" -m pytest -q -p no:cacheprovider -n "$workers" "$suite" -k "not refused"
