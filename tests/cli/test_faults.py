"""Kills and full disks lose nothing."""

import random
import resource
import time
from itertools import cycle
from pathlib import Path

import h5py
import pytest
from conftest import SHEET, broken_at, long_run, md_run, sheet
from resuming import NPT, STEPS, assert_same, contents, start, study


def checkpoint_step():
    if not Path("run.h5md.ckpt").exists():
        return -1
    with h5py.File("run.h5md.ckpt") as file:
        return file["state"].attrs["step"]


def assert_whole_up_to(step, expected):
    if step < 0 and not Path("run.h5md").exists():
        return
    frames = (expected[STEPS] <= step).sum()
    with h5py.File("run.h5md") as file:
        for name in (STEPS, "particles/trajectory/position/value"):
            assert (file[name][:frames] == expected[name][:frames]).all()


def forget():
    for path in [*Path().glob("run.*md*"), *Path().glob("fault")]:
        path.unlink()


@long_run
@pytest.mark.parametrize("kinds", [["kill"], ["fail", "once"]], ids="-".join)
def test_each_write_may_be_the_one_that_breaks(kinds):
    """Lasting and passing failures take turns, since md-run stops writing at the first."""
    stage = f"{{ {NPT} steps = 4; }}"
    output = 'trajectory_every = 2; thermo_every = 0; checkpoint_every = 2; fields = ["position"];'
    config = sheet([12, 8], stage) + f"output = {{ {output} }};"
    md_run(config)
    expected = contents()
    for call, how in enumerate(cycle(kinds), 1):
        forget()
        result = md_run(config, env=broken_at(how, "run.h5md", call), status=None)
        if not Path("fault").exists():
            break
        if how != "kill":
            assert result.returncode == 1
            assert result.stderr.count("\n") == result.stderr.count("No space left on device") == 1
        step = checkpoint_step()
        assert_whole_up_to(step, expected)
        printed = md_run(config, "--resume").stdout
        assert not 0 < step < 4 or f"at step {step}" in printed
        assert_same(contents(), expected)
    assert call > 50


@pytest.mark.parametrize("then", [1, 100])
def test_no_chunk_index_splits(then):
    """A split costs syncs, so the index fits the run. Each node begins with this signature."""
    config = sheet([40, 20], "{ steps = 600; }") + "output = { trajectory_every = 1; };"
    md_run(config)
    longer = config.replace("steps = 600", "steps = 1100")
    md_run(longer, "--resume", "--set", f"output.trajectory_every={then}")
    assert len(contents()[STEPS]) == 601 + 500 // then
    leaf, parent = (Path("run.h5md").read_bytes().count(b"TREE\1" + bytes([k])) for k in (0, 1))
    assert leaf > 0
    assert parent == 0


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
    config = study("hnemd", steps=1500).replace("[4, 4]", "[8, 4]").replace("= 40;", "= 4;")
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
            assert_whole_up_to(checkpoint_step(), expected)
        assert_same(contents(), expected)
