#!/bin/sh
# Runs cli/test_resume.py on one engine.
# usage: resume.sh BIN PYTHON BACKEND [KERNEL] [PRECISION]
set -eu
export MD_BIN="$1"
python=$2
shift 2
export MD_ENGINE="$*"
tests=$(dirname "$0")
if [ "$1" = cuda ] && "$MD_BIN/md-run" "$tests/../configs/graphene.cfg" --check | grep -q "on cpu"; then
    exit 77
fi
exec "$python" -m pytest -q -p no:cacheprovider "$tests/cli/test_resume.py" -k "not refused"
