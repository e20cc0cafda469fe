#!/bin/sh
# Runs one of the suites in cli/ on one engine.
# usage: on_engine.sh BIN PYTHON SUITE BACKEND [KERNEL] [PRECISION]
set -eu
export MD_BIN="$1"
python=$2
tests=$(dirname "$0")
suite=$tests/cli/test_$3.py
shift 3
export MD_ENGINE="$*"
workers=0
if [ "$1" = cuda ]; then
    "$MD_BIN/md-run" "$tests/../configs/phonons.cfg" --check | grep -q "on cpu" && exit 77
    workers=auto # these runs spend their time starting CUDA
fi
exec "$python" -m pytest -q -p no:cacheprovider -n $workers "$suite" -k "not refused"
