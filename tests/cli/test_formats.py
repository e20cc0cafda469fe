"""What an earlier md-run stored still opens and resumes."""

import shutil

import h5py
import numpy as np
import pytest
from conftest import DATA, from_file, md_run, run
from resuming import assert_close, contents

STORED = sorted((DATA / "format-1").glob("*.h5md"))


def test_every_kind_of_measurement_is_stored():
    assert len(STORED) == 6


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_format_1_resumes(stored):
    shutil.copy(stored, "run.h5md")
    shutil.copy(f"{stored}.ckpt", "run.h5md.ckpt")
    with h5py.File(stored) as file:
        assert file["parameters"].attrs["format"] == 1
        config = file["parameters/config"].asstr()[()]
    exact = ("--backend", "reference")
    assert "at step 131" in md_run(config, *exact, "--resume", "--output=run.h5md").stdout
    md_run(config, *exact, "--output=whole.h5md")
    found, expected = contents(), contents("whole.h5md")
    assert_close(found, expected, 1e-7)
    for name, values in expected.items():
        if name.startswith("results"):
            np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=1e-6, err_msg=name)


def test_format_1_is_read():
    md_run(from_file(STORED[0]), "--set", "output.precision=double")
    positions = "particles/trajectory/position/value"
    assert (contents()[positions][0] == contents(STORED[0])[positions][-1]).all()
    run("md-compare", STORED[0], STORED[0])
