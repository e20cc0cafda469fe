"""Every study in configs/ runs, shortened, and its resolved config runs to the same bits."""

import re
from pathlib import Path

import h5py
import pytest
from conftest import ROOT, md_run, results, series

EXPECTED = {
    "graphene": ("measure", "lattice_constant"),
    "tension": ("pull", "nominal_stress_2d"),
    "crack": ("pull", "strength"),
    "indentation": ("press", "force"),
    "nanotube": ("relax", "youngs_modulus"),
    "polycrystal": ("pull", "failure_strain"),
    "phonons": ("lattice", "dispersion"),
    "hnemd": ("measure", "kappa_out_of_plane"),
    "nemd": ("measure", "profile_temperature"),
    "green-kubo": ("measure", "kappa_replicas"),
    "isotopes": ("measure", "kappa_error"),
}


def test_no_study_is_left_out():
    assert sorted(path.stem for path in (ROOT / "configs").iterdir()) == sorted(EXPECTED)


@pytest.mark.parametrize("study", EXPECTED)
def test_a_study_runs(study):
    text = re.sub(r"\bsteps = [\de.]+", "steps = 40", (ROOT / f"configs/{study}.cfg").read_text())
    text = text.replace("length = 300", "length = 5").replace("replicas   = 24", "replicas = 2")
    md_run(text, "--output", "run.h5md")
    stage, name = EXPECTED[study]
    assert name in results(stage)

    first = series("potential_energy")
    with h5py.File("run.h5md") as file:
        resolved = file["parameters/config"].asstr()[()]
    Path("run.h5md").unlink()
    md_run(resolved)
    assert (series("potential_energy") == first).all()
