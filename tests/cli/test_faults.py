"""Signals, kills, full disks and second runs lose nothing."""

import random
import resource
import signal
import subprocess
import time
from itertools import count
from pathlib import Path

import ase.io
import h5py
import numpy as np
import pytest
from conftest import BIN, SHEET, broken_at, from_file, long_run, md_run, sheet
from resuming import NPT, assert_same, contents, study

ENDLESS = SHEET.replace("steps = 25", "steps = 1e12").replace("= 10", "= 500")
STEPS = "particles/trajectory/box/edges/step"


def start(config, *arguments):
    Path("run.cfg").write_text(config)
    command = [BIN / "md-run", "run.cfg", "--backend", "cpu", "--threads", "1", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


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
    md_run(ENDLESS, "--resume", "--max-time", "0:0:0.5", status=3)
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
    assert "--max-time" in md_run(ENDLESS, "--max-time", "00:00:00.3", status=3).stderr
    assert_goes_on()
    md_run(SHEET, "--max-time", "1-00:00:00")
    for wrong in ("10", "10:00", "1:2:3:4", "-1:00:00", "a:b:c"):
        assert "HH:MM:SS" in md_run(SHEET, "--max-time", wrong, status=2).stderr


def test_a_long_measurement_can_be_stopped():
    measure = "measure = { phonons = { mesh = [1000, 1000, 1]; }; };"
    config = sheet([3, 2], f"{{ steps = 10; {measure} }}")
    md_run(config, env=broken_at("stop", "ckpt", 0), status=143)
    assert "resumes at step 10" in md_run(config, "--check", "--resume").stdout


def test_a_live_run_lets_readers_in_and_keeps_runs_out(running):
    for arguments in ([], ["--overwrite"], ["--resume"], ["--set", "replicas=2"]):
        assert "in use by another run" in md_run(SHEET, *arguments, status=2).stderr
    md_run(SHEET, "--check")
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


def assert_whole_up_to_the_checkpoint(config, expected):
    words = md_run(config, "--check", "--resume").stdout.partition("resumes at step")[2].split()
    if not Path("run.h5md").exists():
        assert not words
        return
    frames = (expected[STEPS] <= int(words[0])).sum() if words else 0
    with h5py.File("run.h5md") as file:
        for name in (STEPS, "particles/trajectory/position/value"):
            assert (file[name][:frames] == expected[name][:frames]).all()


def forget():
    for path in [*Path().glob("run.*md*"), *Path().glob("fault")]:
        path.unlink()


@long_run
@pytest.mark.parametrize("how", ["kill", "fail", "once"])
def test_each_write_may_be_the_one_that_breaks(how):
    stage = f"{{ {NPT} steps = 4; }}"
    output = 'trajectory_every = 2; thermo_every = 0; checkpoint_every = 2; fields = ["position"];'
    config = sheet([12, 8], stage) + f"output = {{ {output} }};"
    md_run(config)
    expected = contents()
    for call in count(1):
        forget()
        result = md_run(config, env=broken_at(how, "run.h5md", call), status=None)
        if not Path("fault").exists():
            break
        if how != "kill":
            assert result.returncode == 1
            assert result.stderr.count("\n") == result.stderr.count("No space left on device") == 1
        assert_whole_up_to_the_checkpoint(config, expected)
        md_run(config, "--resume")
        assert_same(contents(), expected)
    assert call > 50


def test_a_disk_that_really_fills():
    config = SHEET.replace("steps = 25", "steps = 20000")
    md_run(config, "--output", "whole.h5md")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500000, 1500000))

    every = ("--set", "output.checkpoint_every=1000")
    assert "File too large" in md_run(config, *every, preexec_fn=limit, status=1).stderr
    found, expected = contents(), contents("whole.h5md")
    assert len(found[STEPS]) > 100
    assert_same(found, {name: values[: len(found[name])] for name, values in expected.items()})
    md_run(config, "--resume")
    assert_same(contents(), expected)


def test_a_failure_to_start_leaves_the_old_output():
    md_run(SHEET)
    before = Path("run.h5md").read_bytes()
    md_run(SHEET, "--overwrite", env=broken_at("fail", "run.h5md", 1), status=1)
    assert Path("run.h5md").read_bytes() == before
    assert not list(Path().glob("*.part"))


@long_run
def test_200_kills_at_random_moments():
    config = study("hnemd", steps=3000).replace("[4, 4]", "[8, 4]").replace("= 40;", "= 4;")
    config = config.replace("= 25;", "= 3; checkpoint_every = 101;")
    began = time.monotonic()
    md_run(config)
    duration, expected = time.monotonic() - began, contents()
    moments, kills = random.Random(1), 0
    while kills < 200:
        forget()
        while True:
            with start(config, "--resume", "--quiet") as process:
                time.sleep(moments.uniform(0, duration / 2))
                process.kill()
                assert process.wait() in (0, -9), process.stderr.read()
            if process.returncode == 0:
                break
            kills += 1
            assert_whole_up_to_the_checkpoint(config, expected)
        assert_same(contents(), expected)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_a_blow_up_names_the_atom_and_saves_the_last_good_step(backend):
    config = sheet([5, 3], "{ steps = 20; }, { steps = 1e9; timestep = 9.0; }")
    config += 'output = { precision = "double"; };'
    message = md_run(config, "--backend", backend, status=1).stderr.splitlines()[-1]
    assert "The likely cause is the timestep of 9 fs" in message
    step, atom = (int(message.split(word)[1].split()[0].strip(",")) for word in ("step ", "atom "))
    saved = ase.io.read("run.last-good.xyz")
    assert "resumes at step" in md_run(config, "--check", "--resume").stdout

    md_run(config, "--backend", backend, "--set", f"stages.[1].steps={step - 21}")
    assert (saved.positions == contents()["particles/trajectory/position/value"][-1]).all()
    moves = 9 * (saved.arrays["vel"] + 4.5 * saved.get_forces() / 12.011 / 103.6427)
    assert np.linalg.norm(moves[atom]) > 16


def test_atoms_that_start_too_close_are_the_likely_cause():
    Path("a.xyz").write_text("3\n\nC 5 0 0\nC 0 0 0\nC 0.51 0 0\n")
    message = md_run(from_file("a.xyz", "timestep = 9;", steps=9), status=1).stderr
    assert "as atom 1 (C)" in message
    assert "atom 2, only 0.51 angstrom from it" in message
