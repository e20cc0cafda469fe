"""--check, and input that is past a limit."""

import re
import resource
from pathlib import Path

import pytest
from conftest import SHEET, from_file, long_run, md_run, refusal, series, sheet

GIGABYTE = 1 << 30


def megabytes(printed, what):
    return float(re.search(rf"# {what} +about ([\d.]+) MB", printed)[1])


def test_check_prints_a_config_and_the_disk_that_it_needs():
    config = SHEET.replace("[5, 3]", "[100, 50]").replace("= 10", "= 1")
    printed = md_run(config, "--check").stdout
    assert [path.name for path in Path().iterdir()] == ["run.cfg"]
    assert "bond = 1.43878" in printed
    assert re.search(r"# host memory +about [\d.]+ MB", printed)

    md_run(printed)
    assert len(series("temperature")) == 6
    written = Path("run.h5md").stat().st_size + 2 * Path("run.h5md.ckpt").stat().st_size
    assert 1e6 * megabytes(printed, "disk") == pytest.approx(written, rel=0.05)
    assert "must be positive" in md_run(SHEET, "--check", "--set", "timestep=0", status=2).stderr


def with_spectrum(points):
    spectrum = f'spectrum = {{ group = "g"; points = {points}; max_frequency = 400; }};'
    return sheet([25, 25], f"{{ steps = 5; measure = {{ {spectrum} }}; }}") + (
        'groups = ( { name = "g"; y = [-1000, 1000]; } ); output = { trajectory_every = 0; };'
    )


def test_check_counts_the_window_of_a_spectrum():
    small, large = (md_run(with_spectrum(points), "--check").stdout for points in (128, 256))
    added = megabytes(large, "host memory") - megabytes(small, "host memory")
    assert added == pytest.approx(48e-6 * 2500 * 128, abs=0.1)

    md_run(with_spectrum(128))
    written = Path("run.h5md").stat().st_size + 2 * Path("run.h5md.ckpt").stat().st_size
    assert 1e6 * megabytes(small, "disk") == pytest.approx(written, rel=0.05)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (GIGABYTE, GIGABYTE))


MEMORY = "of host memory or more, which is over this process's limit of 1.07 GB"
OVERSIZED = {
    "cells": (SHEET.replace("[5, 3]", "[10000, 10000]"), "", MEMORY),
    "a few too many": (SHEET.replace("[5, 3]", "[1000, 1000]"), "", MEMORY),
    "repeat": (SHEET.replace("cells", "repeat = [9000, 900, 1]; cells"), "", MEMORY),
    "spectrum": (with_spectrum(16384), "", "window takes 1.97 GB: 2500 atoms need 2 GB"),
    "xyz header": (from_file("in"), "1000000000\n\nC 0 0 0\n", MEMORY),
    "lammps header": (from_file("in"), "\n1000000000 atoms\n", MEMORY),
    "line": (from_file("in"), "1\n" + 5000000 * "x", "line is over the limit of 4000000 bytes"),
    "endless file": (from_file("/dev/zero"), "", "zero byte"),
    "text": ('@include "in"', 200000 * (99 * "#" + "\n"), "over the limit of 16000000 bytes"),
    "includes": (20 * '@include "in"\n', 20 * '@include "/dev/null"\n', "limit of 100 files"),
    "keys": ("".join(f"k{k} = 1;\n" for k in range(100000)), "", "over the limit of 256 keys"),
    "stages": ("stages = ({}" + 20000 * ",{}" + ");", "", "over the limit of 10000 items"),
}


@long_run  # ASan itself needs more address space
@pytest.mark.parametrize("case", OVERSIZED)
def test_oversized_input_is_refused_under_a_memory_cap(case):
    config, other, expected = OVERSIZED[case]
    Path("in").write_text(other)
    assert expected in md_run(config, preexec_fn=capped, status=2).stderr


def test_an_include_is_read_as_any_other_text():
    first, rest = SHEET.split("\n", 1)
    Path("part.cfg").write_bytes(f"\ufeff# a\r\n{first} # no line end".encode())
    md_run(f'@include "part.cfg"\n{rest}')
    assert "run.cfg:2: velocities.temp:" in refusal(
        '@include "part.cfg"\nvelocities = { temp = 1; };'
    )
    Path("part.cfg").write_text("\n\nsead = 1;")
    assert "part.cfg:3: sead:" in refusal(f'{first}\n@include "part.cfg"\n')


def test_latin_1_is_named_where_it_would_be_stored():
    md_run(f"# Å\n{SHEET}".encode("latin-1"))
    assert "0xC5 is not UTF-8" in refusal(SHEET.replace("only", "Å").encode("latin-1"))


def test_fractional_coordinates_are_named():
    Path("a.xyz").write_text('2\nLattice="2.46 0 0 1.23 2.13 0 0 0 20"\nC 0 0 0\nC .333 .667 0\n')
    assert "look fractional" in refusal(from_file("a.xyz"))
