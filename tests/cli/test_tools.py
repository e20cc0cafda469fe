"""md-compare and md-bench."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import DATA, SHEET, from_file, md_run, run


def spoil(dataset, index, change):
    shutil.copy("run.h5md", "other.h5md")
    with h5py.File("other.h5md", "r+") as file:
        file[dataset][index] += change


def test_compare_names_the_first_failing_frame_and_the_largest_difference():
    md_run()
    assert "PASS: 4 frames" in run("md-compare", "run.h5md", "run.h5md", "--position", 0).stdout
    spoil("particles/trajectory/position/value", np.s_[2:, 7, 2], np.array([0.01, 0.5]))
    report = run("md-compare", "run.h5md", "other.h5md", status=1).stdout
    assert "frame 2 (step 20) is the first to fail" in report
    assert "5.000e-01 angstrom     frame 3, atom 7" in report
    run("md-compare", "run.h5md", "other.h5md", "--position", 0.6)


@pytest.mark.parametrize(
    "dataset", ["particles/trajectory/velocity/value", "thermo/potential_energy/value"]
)
def test_compare_fails_on_nan_even_against_itself(dataset):
    md_run()
    spoil(dataset, 0, np.nan)
    report = run("md-compare", "other.h5md", "other.h5md", "--position", 1e9, status=1).stdout
    assert "NaN" in report


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("stages.[0].steps=20", "B ends after 3 frames"),
        ("stages.[0].steps=30", "step 25 in A and step 30 in B"),
        ("structure.cells=[5,4]", "60 atoms in A and 80 in B"),
    ],
)
def test_compare_fails_on_other_shapes(change, expected):
    md_run()
    md_run(SHEET, "--set", change, "--output", "other.h5md")
    assert expected in run("md-compare", "run.h5md", "other.h5md", status=1).stdout


def test_compare_holds_h5md_to_extended_xyz():
    path = DATA / "reference/forces/ribbon.xyz"
    output = 'output = { fields = ["position", "force"]; precision = "double"; };'
    md_run(from_file(path, output), "--precision", "double")
    run("md-compare", "run.h5md", path, "--position", 1e-9, "--force", 1e-7, "--energy", 1e-9)
    md_run(from_file(path, output))
    run("md-compare", "run.h5md", path, "--force", 1e-7, status=1)
    assert "--velocity" in run("md-compare", "run.h5md", path, "--velocity", 1, status=2).stderr


def test_compare_refuses_what_it_cannot_read():
    Path("empty.xyz").write_text("")
    assert "no frames" in run("md-compare", "empty.xyz", "empty.xyz", status=2).stderr
    assert "No such file" in run("md-compare", "none", "none", status=2).stderr


def test_bench_reports_checked_times_and_writes_the_peers_inputs():
    table = run("md-bench", "nve_1k", "--seconds", 0, "--json", "a.json", "--inputs", "in").stdout
    rows = json.loads(Path("a.json").read_text())
    assert [row["precision"] for row in rows] == ["mixed", "double"]
    for row in rows:
        assert row["hardware"] in table
        assert row["atom_steps_per_second"] == pytest.approx(960e6 / row["microseconds_per_step"])
    assert "tersoff_1989 1 C\n1393.6 430 " in Path("in/nve_1k/gpumd/tersoff.txt").read_text()
    assert "960 atoms" in Path("in/nve_1k/lammps/sheet.data").read_text()


def test_bench_gives_no_time_for_a_wrong_result():
    result = run("md-bench", "nve_1k", "--seconds", 0, "--set", "timestep=3", status=1)
    assert "nve_1k" not in result.stdout
    assert "nve_1k: the energy changed" in result.stderr


@pytest.mark.parametrize(("case", "status"), [("vacancies_100k", 0), ("nve_1k", 1)])
def test_bench_lets_a_peer_lose_only_the_heat_that_a_bath_takes(case, status):
    """The vacancies start at -7.8536 eV/atom, and relax."""
    thermo = "echo 300 0 $(($(head -1 model.xyz) * -7858 / 1000)) > thermo.out"
    Path("peer").write_text(f"#!/bin/sh\n{thermo}\necho Time used for this run = 1\n")
    Path("peer").chmod(0o755)
    options = ("--precision", "mixed", "--seconds", 0, "--gpumd", Path("peer").resolve())
    assert ("gpumd ended at" in run("md-bench", case, *options, status=status).stderr) == status


def test_bench_names_the_nep_model_that_it_needs():
    assert "needs --models DIR" in run("md-bench", "nep24_10k", status=2).stderr
    assert (
        "C_2022_NEP4.txt: No such" in run("md-bench", "nep22_10k", "--models", ".", status=2).stderr
    )


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
def test_bench_runs_lammps_on_the_same_case():
    run("md-bench", "nve_1k", "--precision", "double", "--lmp", "lmp", "--json", "a.json")
    ours, theirs = json.loads(Path("a.json").read_text())
    ratio = ours["atom_steps_per_second"] / theirs["atom_steps_per_second"]
    assert ours["times_lammps"] == pytest.approx(ratio)
