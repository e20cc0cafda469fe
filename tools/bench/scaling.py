#!/usr/bin/env python3
"""Measures how the CPU time of md-run grows when a job has ten times as many of something."""

import argparse
import math
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

LIMIT = 12  # the largest ratio that passes


def sheet(side: float, keys: str = "", stages: int = 1, steps: int = 0) -> str:
    listed = ", ".join([f"{{ steps = {steps}; }}"] * stages)
    return (
        f'structure = {{ lattice = "graphene"; size = [{side:.1f}, {side:.1f}]; {keys} }};\n'
        f"stages = ( {listed} );\n"
    )


def sweep(count: int) -> str:
    values = ", ".join(str(100 + k) for k in range(count))
    return sheet(10, steps=1) + (
        f'sweep = {{ key = "velocities.temperature"; values = [{values}]; }};\n'
    )


Case = tuple[str, int, Callable[[int], str]]  # a name, the larger count, and the config for a count


def defects(name: str, most: int, keys: str) -> list[Case]:
    """With the larger count, the sheet has 840,000 atoms."""

    def growing(count: int) -> str:
        return sheet(1500 * math.sqrt(count / most), keys % count)

    return [
        (f"{name}, sheet ten times as large", most, growing),
        (f"{name}, same sheet", most, lambda count: sheet(1500, keys % count)),
    ]


CASES: list[Case] = [
    *defects("holes", 10000, "holes = { count = %d; radius = 3.0; };"),
    *defects("stone-wales", 10000, "stone_wales = %d;"),
    *defects("grains", 1000, 'shape = "polycrystal"; grains = %d;'),
    ("sweep values", 2000, sweep),
    ("stages", 10000, lambda count: sheet(10, stages=count, steps=1)),
]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: list[str], config: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.cfg").write_text(config)
        before = children_seconds()
        done = subprocess.run([*command, "job.cfg"], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return children_seconds() - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the md-run to measure")
    parser.add_argument("cases", nargs="*", help="the first words of the cases to run (all)")
    parser.add_argument("--repeats", type=int, default=3, help="the least time counts (3)")
    options = parser.parse_args()
    cases = [case for case in CASES if case[0].startswith(tuple(options.cases) or "")]
    if not cases:
        parser.error("no case has such a name")
    program = [str(options.program.resolve()), "--backend=cpu", "--threads=1", "--quiet"]
    print(f"{'':47}{'count':>6}{'CPU s':>8}{'count':>7}{'CPU s':>8}{'ratio':>7}")
    worst = 0.0
    for name, most, config in cases:
        for mode, command in (("check", [*program, "--check"]), ("run", program)):
            small, large = (
                min(cpu_seconds(command, config(count)) for _ in range(options.repeats))
                for count in (most // 10, most)
            )
            worst = max(worst, large / small)
            times = f"{most // 10:6}{small:8.3f}{most:7}{large:8.3f}{large / small:7.1f}"
            print(f"{name:40}{mode:7}{times}", flush=True)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
