"""What an earlier md-run stored still resumes."""

import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import DATA, from_file, md_run, run
from resuming import BACKEND, assert_close, assert_same, contents, go

STORED = sorted((DATA / "format-1").glob("*.h5md"))
POSITIONS = "particles/trajectory/position/value"
CHECKPOINT = Path("run.h5md.ckpt")


def test_no_stored_file_is_lost():
    assert len(STORED) == 12


def take(stored):
    """Copies a stored run here, and returns its config."""
    shutil.copy(stored, "run.h5md")
    shutil.copy(f"{stored}.ckpt", CHECKPOINT)
    shutil.copy(stored.with_name("far-sheet.xyz"), ".")
    with h5py.File(stored) as file:
        assert file["parameters"].attrs["format"] == 1
        return file["parameters/config"].asstr()[()]


def engine_of(stored):
    with h5py.File(stored) as file:
        config = file["parameters/config"].asstr()[()]
    return re.search(r'backend = "(\w+)".*?precision = "(\w+)"', config).groups()


def resumed_and_unbroken(stored, *engine):
    config = take(stored)
    assert "at step 131" in go(config, *engine, "--resume", "--output=run.h5md").stdout
    go(config, *engine, "--output=whole.h5md")
    return contents(), contents("whole.h5md")


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_format_1_resumes(stored):
    """This engine takes over, in double so that only the stored precision limits the agreement."""
    found, expected = resumed_and_unbroken(stored, "--precision", "double")
    exact = engine_of(stored)[1] == "double"
    assert_close(found, expected, 1e-7 if exact else 1e-3)
    for name, values in expected.items():
        if name.startswith("results") and exact:
            np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    "stored",
    [path for path in STORED if (engine_of(path)[0] == "cuda") == (BACKEND == "cuda")],
    ids=lambda path: path.stem,
)
def test_format_1_resumes_to_the_bit_on_its_own_engine(stored):
    backend, precision = engine_of(stored)
    found, expected = resumed_and_unbroken(stored, "--backend", backend, "--precision", precision)
    assert_close(found, expected, 1e-7 if precision == "double" else 1e-3)
    before = contents(stored)[POSITIONS]
    if (before != expected[POSITIONS][: len(before)]).any():
        pytest.skip("this machine rounds the steps before the checkpoint differently")
    if stored.stem in ("hnemd", "nemd"):  # these hold a spectrum that was summed in another order
        for name in [name for name in expected if re.search("vdos|_spectrum", name)]:
            np.testing.assert_allclose(found.pop(name), expected.pop(name), rtol=1e-12)
    assert_same(found, expected)


def test_format_1_is_read():
    stored = DATA / "format-1" / "green-kubo.h5md"
    md_run(from_file(stored), "--set", "output.precision=double")
    assert (contents()[POSITIONS][0] == contents(stored)[POSITIONS][-1]).all()
    run("md-compare", stored, stored)
