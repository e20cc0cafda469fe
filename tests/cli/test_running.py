"""What md-run says while it runs, and when a run goes wrong."""

import os
import pty
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BIN, DATA, SHEET, from_file, md_run, run


def test_a_terminal_gets_a_bar_with_the_time_left():
    Path("run.cfg").write_text(SHEET)
    ours, theirs = pty.openpty()
    subprocess.run([BIN / "md-run", "run.cfg"], stdout=theirs, check=True)
    text = os.read(ours, 1 << 16).decode()
    assert "\r[#" in text
    assert " left" in text


def test_a_valid_quiet_run_prints_nothing():
    result = md_run(SHEET, "--quiet", "--set", "stages.[0].steps=5000")
    assert result.stdout + result.stderr == ""


def test_control_characters_do_not_reach_the_log():
    log = md_run(SHEET.replace('"only"', r'"\x1b[2J"')).stdout
    assert "\x1b" not in log
    assert r"\x1b[2J" in log


def test_drift_gets_one_warning_that_suggests_a_shorter_timestep():
    config = from_file(DATA / "reference/forces/vacancies.xyz", steps=3000)
    assert md_run(config).stderr.count("Try a shorter timestep") == 1
    assert "drift" not in md_run(config, "--set", "timestep=0.05").stderr


def test_a_run_that_blows_up_names_the_step_and_keeps_its_frames():
    stages = "stages=({steps=20;}, {steps=1e9; timestep=500.0;})"
    assert "blew up at step 21" in md_run(SHEET, "--set", stages, status=1).stderr
    with h5py.File("run.h5md") as file:
        assert list(file["particles/trajectory/position/step"]) == [0, 10, 20]
        assert np.isfinite(file["particles/trajectory/position/value"]).all()


def test_single_frames_far_out_get_a_warning():
    Path("far.xyz").write_text("1\n\nC 20000 0 0\n")
    assert "micrometre" in md_run(from_file("far.xyz")).stderr
    assert md_run(from_file("far.xyz"), "--set", "output.precision=double").stderr == ""


def test_a_rotated_cell_gets_a_warning():
    assert "MDAnalysis" in md_run(from_file(DATA / "reference/forces/sheet_rotated.xyz")).stderr


def test_without_a_gpu_auto_falls_back_and_cuda_is_refused():
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "needs a GPU" in md_run(SHEET, "--backend", "cuda", status=2, env=hidden).stderr
    assert not Path("run.h5md").exists()
    assert "backend      cpu" in md_run(SHEET, "--backend", "auto", env=hidden).stdout


@pytest.mark.parametrize("arguments", [[], ["a", "b"], ["--fast"], ["a", "--threads", "0"]])
def test_bad_usage(arguments):
    assert run("md-run", *arguments, status=2).stderr


def test_help_and_version():
    assert "--backend" in run("md-run", "--help").stdout
    assert run("md-run", "--version").stdout.startswith("md-run 0.")
