"""A minimisation does not stop on a flat saddle. The buckled energies are LAMMPS's."""

import ase.io
import h5py
import numpy as np
import pytest
from conftest import DOUBLE, energies, results, sheet
from resuming import go

RELAX = '{{ name = "s"; ensemble = "minimize"; steps = {steps}; {keys} }}'
FLAT, BUCKLED = -1270.362, -1270.468
SAVE = ("--set", "output.structure=end.xyz", "--overwrite")


def relax(keys="", steps=20000):
    return RELAX.format(keys=keys, steps=steps)


def stone_wales(stages):
    return sheet([8, 5], stages, "stone_wales = 1;", warm=False)


def height():
    return np.ptp(ase.io.read("end.xyz").positions[:, 2])


def test_a_stone_wales_defect_buckles():
    assert not go(stone_wales(relax()), *SAVE).stderr
    assert energies()[0] == pytest.approx(BUCKLED, abs=2e-3)
    assert height() == pytest.approx(1.26, abs=0.02)
    assert results("s")["converged"] == 1

    assert not go(stone_wales(relax("keep_flat = true;")), *SAVE).stderr
    assert (energies()[0], height()) == (pytest.approx(FLAT, abs=2e-3), 0)


@pytest.mark.parametrize("increments", [6, 30])
def test_a_compressed_sheet_buckles(increments):
    keys = f"tension = {{ strain = -0.03; increments = {increments}; }};"
    assert not go(sheet([12, 2], relax(keys), warm=False), *SAVE).stderr
    assert energies()[0] == pytest.approx(-765.252, abs=2e-3)
    assert height() == pytest.approx(3.1, abs=0.05)
    if increments == 30:
        assert results("s")["modulus"] == pytest.approx(1063.8, rel=0.01)
    else:
        assert np.isnan(results("s")["modulus"])


def test_a_modulus_that_buckling_hides_is_nan_in_replicas_and_sweeps():
    keys = "cell = true; tension = { strain = -0.03; increments = 3; };"
    more = 'replicas = 2; sweep = { key = "stages.[0].tension.strain"; values = [-0.03, 0.03]; };'
    go(sheet([12, 2], relax(keys), warm=False) + more)
    for name in ("modulus", "modulus_2d", "poisson_ratio"):
        assert np.isnan(results("s")[name])
        with h5py.File("run.h5md") as file:
            assert np.isnan(file[f"sweep/results/s/{name}"]).tolist() == [True, False]


def test_a_turned_sheet_that_straddles_a_boundary_buckles():
    go(stone_wales("{ steps = 0; }"), *SAVE)
    atoms = ase.io.read("end.xyz")
    atoms.pbc = True
    atoms.positions[::3] += atoms.cell[2]
    atoms.rotate(50, (1, 2, 3), rotate_cell=True)
    atoms.positions = atoms.positions.round(4)
    atoms.write("turned.xyz")
    go(f'structure = {{ file = "turned.xyz"; }}; stages = ( {relax()} );')
    assert energies()[0] == pytest.approx(BUCKLED, abs=2e-3)


def test_frozen_atoms_stay_in_their_plane():
    config = stone_wales(relax('groups = ( { name = "g"; fixed = true; } );'))
    go(config + 'groups = ( { name = "g"; ids = [0, 1]; } );', *SAVE)
    assert height() > 0.5
    assert not ase.io.read("end.xyz").positions[:2, 2].any()


@pytest.mark.parametrize("structure", ["", "vacancies = 0.02;"])
def test_a_stable_sheet_keeps_its_bits(structure):
    found = []
    for keys in ("", "keep_flat = true;"):
        stage = relax('tension = { axis = "y"; strain = 0.02; increments = 1; };' + keys)
        warnings = go(sheet([4, 3], stage, structure + "bond = 1.45;"), *SAVE).stderr
        assert all("has vacancies" in line for line in warnings.splitlines())
        found.append((energies()[0], results("s")["iterations"], height()))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    "stage",
    [
        relax("shear = { strain = 0.08; increments = 1; };"),
        relax("stress = { xx = -20; };"),
        relax("tension = { strain = -0.03; increments = 1; };", steps=49),
    ],
)
def test_a_saddle_that_is_kept_gets_a_warning(stage):
    assert "on a saddle" in go(sheet([7, 4], stage, warm=False), *SAVE).stderr
    assert height() == 0


def test_measurements_follow_the_buckled_atoms():
    path = 'path = ( { label = "G"; q = [0, 0, 0]; } ); mesh = [1, 1, 1];'
    phonons = f"measure = {{ phonons = {{ {path} }}; }};"
    go(sheet([8, 1], relax(phonons), "bond = 1.40;", warm=False), *DOUBLE)
    assert results("s")["frequencies_at_G"].min() > -0.05
    unrelaxed = "{ steps = 0; measure = { elastic = {}; }; }"
    assert "saddle" in go(sheet([8, 1], unrelaxed, "bond = 1.40;")).stderr


@pytest.mark.parametrize("steps", [170, 200, 300])
def test_buckling_resumes_to_the_bit(steps):
    go(stone_wales(relax()), *SAVE)
    unbroken = energies(), results("s")["iterations"], height()
    go(stone_wales(relax(steps=steps)), *SAVE)
    assert not go(stone_wales(relax()), *SAVE[:2], "--resume").stderr
    assert (energies(), results("s")["iterations"], height()) == unbroken
