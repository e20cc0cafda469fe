#!/bin/sh
# Holds one engine to the trajectories in data/regression/.
# usage: regression.sh BIN BACKEND [KERNEL] PRECISION
set -eu
bin=$1
data=$(dirname "$0")/../data/regression
flags="--backend $2"
tolerance=1e-7
shift 2
for word; do
    case $word in
    flat | dynamic) flags="$flags --kernel $word" ;;
    mixed) flags="$flags --precision mixed" tolerance=1e-3 ;;
    double) flags="$flags --precision double" ;;
    esac
done

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
for config in "$data"/*.cfg; do
    echo "$config"
    # shellcheck disable=SC2086
    if ! "$bin/md-run" "$config" $flags --quiet --overwrite --output "$scratch/run.h5md" 2>"$scratch/log"; then
        cat "$scratch/log"
        grep -q "needs a GPU" "$scratch/log" && exit 77
        exit 1
    fi
    "$bin/md-compare" "$scratch/run.h5md" "${config%.cfg}.h5md" --position "$tolerance"
done
