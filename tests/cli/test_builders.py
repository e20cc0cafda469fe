"""Built shapes and defects, as ASE sees them."""

import re
from pathlib import Path

import ase.build
import ase.io
import h5py
import numpy as np
import pytest
from ase.neighborlist import neighbor_list
from conftest import DATA, energies, from_file, md_run, refusal, results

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


LJ = "lj = { epsilon = 0.005; sigma = 3.4; cutoff = 6; };"
PAIRS = ", ".join(f'{{ elements = ["{element}", "Ar"]; {LJ} }}' for element in ("C", "Ar"))
ARGON = ("--set", f"potential.pairs=({PAIRS})")


def gas(keys, count=200):
    return f'gas = {{ element = "Ar"; count = {count}; {keys} }};'


@pytest.mark.parametrize(
    ("structure", "keys", "distance"),
    [
        (GRAPHENE + "cells = [10, 6]; vacancies = 0.1;", "z = [-9, 21];", 3),
        (GRAPHENE + 'cells = [12, 12]; shape = "primitive";', "z = [-9, 21]; distance = 3.5;", 3.5),
        (GRAPHENE + "cells = [12, 8]; periodic = [true, true, true];", "", 3),
        (GRAPHENE + "cells = [12, 8]; periodic = [true, true, true];", "z = [1, 19];", 3),
    ],
)
def test_a_gas_fills_its_region_and_keeps_its_distance(structure, keys, distance):
    solid = build(structure)
    atoms = build(structure + gas(keys), *ARGON)
    assert (atoms.positions[:-200] == solid.positions).all()
    assert atoms[-200:].get_chemical_formula() == "Ar200"
    assert atoms.arrays["layer"].tolist() == [0] * len(solid) + list(range(1, 201))
    i, d = neighbor_list("id", atoms, distance + 1)
    assert distance <= d[i >= len(solid)].min() < distance + 0.1

    low, high = map(float, re.findall(r"-?\d+", keys)[:2] or (0, 20))
    place = atoms.get_scaled_positions(wrap=False)[-200:]
    place[:, 2] = (atoms.positions[-200:, 2] - low) / (high - low)
    assert ((place > 0) & (place < 1)).all()
    assert (np.ptp(place, axis=0) > 0.65).all()
    np.testing.assert_allclose(place.mean(axis=0), 0.5, atol=0.08)


def test_a_gas_is_seeded_and_each_atom_is_a_layer_even_if_it_could_bond():
    Path("in.xyz").write_text("2\n\nC 0 0 0\nC 9 0 0\n")
    structure = 'file = "in.xyz";' + gas("x = [0, 6]; y = [0, 6]; z = [0, 6]; distance = 1.3;", 30)
    structure = structure.replace("Ar", "N")
    atoms = build(structure)
    assert atoms.arrays["layer"].tolist() == list(range(32))
    assert (build(structure).positions == atoms.positions).all()
    assert (build(structure, "--set", "seed=2").positions[2:] != atoms.positions[2:]).all()


def test_a_gas_leaves_the_lattice_constant_alone():
    relax = 'stages=({ name = "relax"; ensemble = "minimize"; cell = true; steps = 200; })'
    build(GRAPHENE + "cells = [8, 5];" + gas("z = [20, 900];", 20), *ARGON, "--set", relax)
    assert results("relax")["lattice_constant"] == pytest.approx(BOND * 3**0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("structure", "expected"),
    [
        (gas(""), "needs 'z'"),
        ("gas = { count = 3; z = [4, 9]; };", "needs 'element'"),
        ('gas = { element = "Ar"; z = [4, 9]; };', "needs 'count'"),
        (gas("z = [9, 4];"), "structure.gas.z: must go from low to high"),
        (gas("z = [4, 9]; x = [0, 90];"), "structure.gas.x: is longer than the periodic cell"),
        (gas("z = [4, 9];", 1000000000), "structure.gas.count: 1000000000 atoms do not fit"),
        (gas("z = [-3.0, 3.5];", 300), "300 atoms do not fit"),
        (gas("z = [-1, 1];", 1), "no more than 0 find a place 3 angstrom from every other atom"),
        (gas("z = [4, 30];"), "no parameters for Ar"),
    ],
)
def test_bad_gases(structure, expected):
    assert expected in refusal(config(SHEET + structure))
