"""Signals, time limits, second runs and blow-ups, on the engine that MD_ENGINE names."""

import signal
import subprocess
import time
from pathlib import Path

import ase.io
import h5py
import numpy as np
import pytest
from conftest import SHEET, broken_at, from_file, sheet
from resuming import STEPS, contents, go, start

ENDLESS = SHEET.replace("steps = 25", "steps = 1e12").replace("= 10", "= 500")


@pytest.fixture
def running():
    with start(ENDLESS) as process:
        while "temperature" not in process.stdout.readline():
            assert process.poll() is None
        yield process
        process.kill()


def closed_at():
    with h5py.File("run.h5md") as file:
        return file["parameters"].attrs["closed_at_step"]


def assert_goes_on():
    """In place, since the stop was clean."""
    step, inode = closed_at(), Path("run.h5md").stat().st_ino
    assert step >= 0
    for seconds in (0.5, 2, 8, 32):  # a GPU may take all of the shorter ones to start
        go(ENDLESS, "--resume", "--max-time", f"0:0:{seconds}", status=3)
        if closed_at() > step:
            break
    assert closed_at() > step
    assert Path("run.h5md").stat().st_ino == inode or step == 0
    assert (contents()[STEPS] == np.arange(0, closed_at() + 1, 500)).all()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_stops_with_a_checkpoint(running, number):
    time.sleep(0.05)
    running.send_signal(number)
    assert f"stopped: by {number.name}" in running.communicate(timeout=60)[1]
    assert running.returncode == 128 + number
    assert_goes_on()


def test_max_time_stops_with_a_checkpoint():
    assert "--max-time" in go(ENDLESS, "--max-time", "00:00:00.3", status=3).stderr
    assert_goes_on()
    go(SHEET, "--max-time", "1-00:00:00")
    for wrong in ("10", "10:00", "1:2:3:4", "-1:00:00", "a:b:c"):
        assert "HH:MM:SS" in go(SHEET, "--max-time", wrong, status=2).stderr


def test_a_long_measurement_can_be_stopped():
    measure = "measure = { phonons = { mesh = [1000, 1000, 1]; }; };"
    config = sheet([3, 2], f"{{ steps = 10; {measure} }}")
    go(config, env=broken_at("stop", "ckpt", 0), status=143)
    assert "resumes at step 10" in go(config, "--check", "--resume").stdout


def test_a_live_run_lets_readers_in_and_keeps_runs_out(running):
    for arguments in ([], ["--overwrite"], ["--resume"], ["--set", "replicas=2"]):
        assert "in use by another run" in go(SHEET, *arguments, status=2).stderr
    go(SHEET, "--check")
    with h5py.File("run.h5md") as file:
        assert file[STEPS][0] == 0
        assert np.abs(file["particles/trajectory/position/value"][0]).max() > 1
    assert running.poll() is None
    assert sorted(path.name for path in Path().iterdir()) == ["run.cfg", "run.h5md"]


def test_of_runs_that_start_together_one_goes_ahead():
    processes = [start(ENDLESS, "--quiet")]
    processes += [subprocess.Popen(processes[0].args, stderr=subprocess.DEVNULL) for _ in range(3)]
    deadline = time.monotonic() + 60
    while sum(process.poll() is None for process in processes) > 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in processes:
        process.kill()
        process.communicate()
    assert sorted(process.returncode for process in processes) == [-9, 2, 2, 2]
    assert not list(Path().glob("*backup*"))


def test_a_blow_up_names_the_atom_and_saves_the_last_good_step():
    config = sheet([5, 3], "{ steps = 20; }, { steps = 1e9; timestep = 9.0; }")
    config += 'output = { precision = "double"; };'
    message = go(config, status=1).stderr.splitlines()[-1]
    assert "The likely cause is the timestep of 9 fs" in message
    step, atom = (int(message.split(word)[1].split()[0].strip(",")) for word in ("step ", "atom "))
    saved = ase.io.read("run.last-good.xyz")
    assert "resumes at step" in go(config, "--check", "--resume").stdout

    go(config, "--set", f"stages.[1].steps={step - 21}")
    assert (saved.positions == contents()["particles/trajectory/position/value"][-1]).all()
    moves = 9 * (saved.arrays["vel"] + 4.5 * saved.get_forces() / 12.011 / 103.6427)
    assert np.linalg.norm(moves[atom]) > 16


def test_atoms_that_start_too_close_are_the_likely_cause():
    Path("a.xyz").write_text("3\n\nC 5 0 0\nC 0 0 0\nC 0.51 0 0\n")
    message = go(from_file("a.xyz", "timestep = 9;", steps=9), status=1).stderr
    assert "as atom 1 (C)" in message
    assert "atom 2, only 0.51 angstrom from it" in message
