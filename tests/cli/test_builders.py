"""Built shapes and defects, as ASE sees them."""

from pathlib import Path

import ase.build
import ase.io
import h5py
import numpy as np
import pytest
from ase.neighborlist import neighbor_list
from conftest import DATA, energies, from_file, md_run, refusal

GRAPHENE = 'lattice = "graphene"; '
SHEET = GRAPHENE + "cells = [20, 12]; "
BOND, ENERGY = 1.438785, -7.97770186


def config(structure):
    return f"""structure = {{ {structure} }}; potential = {{ tersoff = "kinaci-2012"; }};
        stages = ( {{ steps = 0; }} ); output = {{ structure = "built.xyz"; }};"""


def build(structure, *arguments):
    md_run(config(structure), "--precision", "double", "--overwrite", *arguments)
    return ase.io.read("built.xyz")


def coordinations(atoms):
    """How many atoms have 0, 1, 2, ... bonds."""
    return list(np.bincount(np.bincount(neighbor_list("i", atoms, 1.95), minlength=len(atoms))))


def test_a_size_is_rounded_to_whole_cells():
    atoms = build(GRAPHENE + "size = [50, 30];")
    assert len(atoms) == 4 * 20 * 7
    assert energies()[0] / len(atoms) == pytest.approx(ENERGY, abs=1e-8)


def test_boron_nitride_alternates_and_is_free_of_stress():
    atoms = build('lattice = "hbn"; cells = [4, 3];')
    i, j = neighbor_list("ij", atoms, 1.95)
    assert set(atoms.numbers[i] + atoms.numbers[j]) == {12}
    with h5py.File("run.h5md") as file:
        np.testing.assert_allclose(file["thermo/stress/value"][0], 0, atol=1e-9)


@pytest.mark.parametrize(("edge", "axis", "edge_atoms"), [("zigzag", 0, 40), ("armchair", 1, 48)])
def test_ribbons_have_clean_edges(edge, axis, edge_atoms):
    atoms = build(SHEET + f'shape = "{edge}-ribbon";')
    assert list(np.flatnonzero(atoms.pbc)) == [axis]
    assert coordinations(atoms) == [0, 0, edge_atoms, 960 - edge_atoms]


@pytest.mark.parametrize(("n", "m"), [(10, 0), (6, 6), (7, 3), (4, 8), (0, 9)])
def test_tubes_have_the_energy_of_ases(n, m):
    theirs = ase.build.nanotube(n, m, length=2, bond=1.44, vacuum=5)
    ase.io.write("theirs.xyz", theirs)
    md_run(from_file("theirs.xyz"), "--precision", "double")
    expected = energies()[0]
    shape = (
        f'shape = "tube"; chirality = [{n}, {m}]; length = {theirs.cell[2, 2] + 0.3}; bond = 1.44;'
    )
    assert len(build(GRAPHENE + shape)) == len(theirs)
    assert energies()[0] == pytest.approx(expected, abs=1e-5)


def test_a_polycrystal_fills_its_box_with_grains_and_runs():
    structure = GRAPHENE + 'shape = "polycrystal"; size = [120, 90]; grains = 5;'
    atoms = build(structure)
    assert len(atoms) == pytest.approx(120 * 90 * 4 / (27**0.5 * BOND**2), rel=0.04)
    counts = coordinations(atoms)
    assert counts[:2] == [0, 0]
    assert 0.85 < counts[3] / len(atoms) < 0.99
    bonds = neighbor_list("D", atoms, 1.95)
    assert np.linalg.norm(bonds, axis=1).min() >= 0.8 * BOND
    whole = bonds[abs(np.linalg.norm(bonds, axis=1) - BOND) < 1e-6]
    assert len(set(np.round(np.degrees(np.arctan2(whole[:, 1], whole[:, 0])) % 60, 2))) == 5
    assert md_run(config(structure), "--set", "stages=({steps=500; timestep=0.05;})").stderr == ""


def test_repeats_multiply_the_energy():
    cell = f'file = "{DATA}/structures/diamond_primitive.xyz";'
    build(cell)
    one = energies()[0]
    assert len(build(cell + "repeat = [3, 2, 4];")) == 48
    assert energies()[0] == pytest.approx(24 * one, abs=1e-8)


def test_a_stone_wales_defect_makes_two_pentagons():
    atoms = build(SHEET + "stone_wales = 4;")
    bonded = np.zeros((960, 960))
    bonded[neighbor_list("ij", atoms, 1.8)] = 1  # until it relaxes, four more pairs are 1.9 apart
    assert set(bonded.sum(axis=0)) == {3}
    assert np.linalg.matrix_power(bonded, 5).trace() == 10 * 2 * 4  # closed walks of five bonds


def test_a_hole_has_its_area_and_a_clean_rim():
    atoms = build(SHEET + "holes = { radius = 10; };")
    assert 960 - len(atoms) == pytest.approx(np.pi * 100 * 4 / (27**0.5 * BOND**2), rel=0.15)
    assert coordinations(atoms)[:2] == [0, 0]


@pytest.mark.parametrize(("angle", "along"), [(0, 0), (90, 1)])
def test_no_bond_crosses_a_crack(angle, along):
    middle = build(SHEET).positions.mean(axis=0)
    atoms = build(SHEET + f"crack = {{ length = 20; angle = {angle}; }};")
    i, bonds = neighbor_list("iD", atoms, 2.1)
    start = atoms.positions[i] - middle
    crossing = start[:, 1 - along] * (start + bonds)[:, 1 - along] <= 0
    assert 9 < abs(start[crossing, along]).min() < 14
    assert coordinations(atoms)[:2] == [0, 0]


def test_fractions_are_exact_seeded_and_stored():
    structure = (
        SHEET
        + """vacancies = 0.0625; substitute = { element = "N"; fraction = 0.1; };
        isotope = { element = "C"; mass = 13.003; fraction = 0.5; };"""
    )
    atoms = build(structure)
    masses, counts = np.unique(atoms.get_masses(), return_counts=True)
    assert dict(zip(masses, counts, strict=True)) == {12.011: 405, 13.003: 405, 14.007: 90}
    first = Path("built.xyz").read_text()
    with h5py.File("run.h5md") as file:
        stored = file["parameters/config"][()]
    md_run(stored, "--overwrite")
    assert Path("built.xyz").read_text() == first
    assert list(build(structure, "--set", "seed=2").numbers) != list(atoms.numbers)


@pytest.mark.parametrize(
    ("structure", "expected"),
    [
        (SHEET + "size = [9, 9];", "not both"),
        (SHEET + "grains = 3;", "structure.grains: does not apply"),
        (GRAPHENE + 'shape = "tube"; length = 9;', "structure.chirality: is needed"),
        (GRAPHENE + 'shape = "tube"; length = 9; chirality = [0, 0];', "too narrow"),
        ('file = "a.xyz"; shape = "tube";', "structure.shape: applies to a built lattice"),
        (SHEET + "repeat = [1, 1, 2];", "axis c is open"),
        (SHEET + "repeat = [1000000, 1000000, 1];", "over the limit"),
        (SHEET + "holes = { count = 2; };", "needs a 'radius'"),
        (SHEET + "vacancies = 1;", "no atom is left"),
        (SHEET + "stone_wales = 500;", "room for only"),
        (SHEET + 'substitute = { element = "Si"; fraction = 0.1; };', "no parameters for Si"),
        (SHEET + 'isotope = { element = "N"; mass = 15; fraction = 1; };', "has no N"),
    ],
)
def test_bad_shapes_and_defects(structure, expected):
    assert expected in refusal(config(structure))
