"""A fresh start leaves no file of an earlier run under its names, and loses none unasked."""

import os
from pathlib import Path

import h5py
import pytest
from conftest import SHEET, from_file, md_run, sheet
from resuming import NVT, assert_same, contents
from test_replicas import mpirun

FINAL = ("--set", "output.structure=final.xyz")
AT_ONCE = ("--max-time", "0:0:0")
SWEEP = 'replicas = 2; sweep = { key = "timestep"; values = [0.5, 1.0]; };'


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "run.cfg"}


def assert_all_backed_up(before):
    backups = [data for name, data in files().items() if "backup" in name]
    assert sorted(backups) == sorted(before.values())


def not_backups():
    return sorted(name for name in files() if "backup" not in name)


def test_replicas_that_had_not_started_resume_from_the_beginning():
    config = sheet([6, 4], f"{{ {NVT} steps = 50; }}") + "replicas = 3;"
    md_run(config)
    config = config.replace("300", "400").replace("50", "80")
    md_run(config, "--overwrite", "--threads", "1", *AT_ONCE, status=3)
    assert not files()
    md_run(config, "--resume")
    md_run(config, "--output", "whole.h5md")
    for job in ("", ".1", ".2"):
        assert_same(contents(f"run{job}.h5md"), contents(f"whole{job}.h5md"))


@pytest.mark.parametrize("then", ["", "replicas = 3;", SWEEP, "replicas = 6;"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_every_old_job_is_cleared_before_any_starts(then, overwrite):
    md_run(SHEET + SWEEP, *FINAL)
    Path("run.3.last-good.xyz").write_text("old")
    before = files()
    md_run(SHEET + then, *FINAL, *AT_ONCE, *["--overwrite"] * overwrite, status=3)
    assert not_backups() == ([] if then else ["run.h5md", "run.h5md.ckpt"])
    assert_all_backed_up({} if overwrite else before)


def test_swept_final_structures_are_cleared():
    config = (
        SHEET + 'replicas = 2; sweep = { key = "output.structure"; values = ["a.xyz", "b.lmp"]; };'
    )
    md_run(config)
    assert {"a.xyz", "a.1.xyz", "b.2.lmp", "b.3.lmp"} < set(files())
    md_run(config, "--overwrite", *AT_ONCE, status=3)
    assert not files()


def test_inputs_and_other_runs_stay():
    md_run(SHEET + "replicas = 3;")
    md_run(SHEET, "--output", "run.300.h5md")
    Path("run.7.h5md").write_text("notes")
    md_run(from_file("run.2.h5md"), "--overwrite", "--set", "output.structure=final.xyz")
    assert "run.1.h5md" not in files()
    assert {"run.2.h5md", "run.300.h5md", "run.300.h5md.ckpt", "run.7.h5md"} < set(files())
    Path("run.last-good.xyz").write_text("2\n\nC 0 0 0\nC 1.4 0 0\n")
    md_run(from_file("run.last-good.xyz"), "--overwrite")
    assert "run.last-good.xyz" in files()


def test_older_outputs_of_further_jobs_are_backed_up_and_never_removed():
    md_run(SHEET + "replicas = 3;")
    for path in Path().glob("*.h5md"):
        with h5py.File(path, "r+") as file:
            del file["parameters"].attrs["job"]
    before = {name: data for name, data in files().items() if name.startswith("run.2.")}
    md_run(SHEET + "replicas = 2;", "--overwrite")
    assert "run.2.h5md" not in files()
    assert_all_backed_up(before)


def test_nothing_moves_while_an_old_job_is_in_use():
    md_run(SHEET + "replicas = 4;")
    before = files()
    with h5py.File("run.3.h5md", locking=True):
        for then in ("", "replicas = 2;"):
            assert "run.3.h5md is in use" in md_run(SHEET + then, status=2).stderr
    assert files() == before


@pytest.mark.skipif("MD_MPIRUN" not in os.environ, reason="built without MPI")
def test_processes_share_the_clearing():
    md_run(SHEET + "replicas = 5;")
    before = files()
    mpirun("--set", "replicas=3", *AT_ONCE)
    assert not not_backups()
    assert_all_backed_up(before)
