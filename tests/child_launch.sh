#!/bin/sh
# md-run must name a failed child launch, and exit with status 1.
# usage: child_launch.sh BIN
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
"$1/md-run" "$(dirname "$0")/../configs/graphene.cfg" --backend cuda --kernel dynamic \
    --set engine.diagnostics.fail_child_launch=true --output "$scratch/run.h5md" 2>"$scratch/log"
status=$?
cat "$scratch/log"
grep -q "needs a GPU" "$scratch/log" && exit 77
[ $status = 1 ] && grep -q "child launch" "$scratch/log"
