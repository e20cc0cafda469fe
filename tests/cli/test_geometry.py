"""Tubes are built relaxed, and a cell that is too short for its atoms is named."""

from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pytest
from ase.neighborlist import neighbor_list
from conftest import DATA, DOUBLE, energies, from_file, md_run, refusal, results, series
from test_formats import change
from test_vacuum import graphene

BOND = 1.4387851262257578
SAVE = ("--set", "output.structure=tube.xyz")


def tube(chirality, stage, structure="", lattice="graphene"):
    potential = 'potential = { tersoff = "kinaci-2012"; };' * (lattice == "hbn")
    return (
        f'structure = {{ lattice = "{lattice}"; shape = "tube"; chirality = {chirality}; '
        f'length = 20; {structure} }}; stages = ( {{ name = "s"; {stage} }} ); {potential}'
    )


def test_a_tube_is_built_relaxed():
    md_run(tube([5, 5], "steps = 0;"), *SAVE)
    atoms = ase.io.read("tube.xyz")
    bonds = neighbor_list("d", atoms, 1.8)
    assert [atoms.cell[2, 2], bonds.min(), bonds.max()] == pytest.approx(
        [20.049, 1.444, 1.452], abs=6e-4
    )


@pytest.mark.parametrize("lattice", ["graphene", "hbn"])
@pytest.mark.parametrize("chirality", [[4, 0], [3, 3], [10, 0], [6, 4], [2, 7]])
def test_a_built_tube_needs_no_minimisation(chirality, lattice):
    stage = 'ensemble = "minimize"; cell = true; tolerance = 1e-5; steps = 50;'
    assert not md_run(tube(chirality, stage, lattice=lattice), *DOUBLE).stderr
    assert results("s")["iterations"] == 0


def test_a_rolled_tube_resumes_with_its_volume():
    """Without `bond`, an older program rolled the sheet, and stored no volume."""
    rows = "output = { thermo_every = 1; };"
    md_run(tube([5, 5], "steps = 4;", f"volume = 1400; bond = {BOND};") + rows, *SAVE)
    unbroken = series("stress")
    assert ase.io.read("tube.xyz").cell[2, 2] == pytest.approx(19.936, abs=1e-3)
    md_run(tube([5, 5], "steps = 2;", f"volume = 1400; bond = {BOND};") + rows)
    change("stage/volume_per_size", np.zeros_like)
    for steps in (3, 4):
        md_run(tube([5, 5], f"steps = {steps};", "volume = 1400;") + rows, "--resume")
    assert (series("stress") == unbroken).all()


def warnings(atoms, *arguments, steps=0, **options):
    atoms.write("in.xyz")
    return md_run(from_file("in.xyz", steps=steps), *arguments, **options).stderr


def test_a_placeholder_edge_is_refused():
    atoms = graphene()
    atoms.cell[2, 2] = 1
    atoms.write("in.data", format="lammps-data", masses=True)
    assert "own periodic image" in refusal(from_file("in.data"))
    assert not md_run(from_file("in.data"), "--set", "structure.periodic=[true,true,false]").stderr
    assert energies()[0] / len(atoms) == pytest.approx(-127.64323 / 16, abs=1e-5)
    asked = md_run(from_file("in.data"), "--set", "structure.periodic=[true,true,true]")
    assert "own periodic image" in asked.stderr


@pytest.mark.parametrize(("element", "a", "edge"), [("C", 2.49, 2.0), ("Si", 3.9, 2.5)])
def test_a_bond_to_an_own_image_gets_a_warning(element, a, edge):
    atoms = ase.build.graphene(f"{element}2", a=a, vacuum=edge / 2)
    atoms.pbc = True
    assert "own periodic image" in warnings(atoms, "--set", "potential.tersoff=erhart-albe-2005")


def test_small_crystals_and_disorder_get_no_warning():
    hot = graphene()
    sound = [ase.build.bulk("C", "sc", a=1.78), ase.build.bulk("Si", "fcc", a=3.9)]
    sound += [ase.build.bulk("C"), ase.build.graphene(vacuum=5)]
    sound += [
        ase.io.read(DATA / name)
        for name in ("faults/amorphous.xyz", "reference/forces/amorphous.xyz")
    ]
    for seed in range(4):
        sound.append(hot.copy())
        sound[-1].rattle(0.03 * (seed + 1), seed=seed)
        sound[-1].wrap()
    for atoms in sound:
        assert not warnings(
            atoms,
            "--set",
            "potential.tersoff=erhart-albe-2005",
            "--set",
            "output.trajectory_every=0",
        )


def test_a_true_bilayer_is_stacked():
    top = graphene()
    top.translate([0, 1.44, 3.35])
    assert "stacked layers" in warnings(graphene() + top)


def short_by(axis, amount):
    atoms = graphene()
    atoms.translate([0.1, -1, 0])
    atoms.wrap()
    edge = atoms.cell[axis, axis]
    atoms.cell[axis, axis] -= amount
    return atoms, edge


@pytest.mark.parametrize(("axis", "amount"), [(1, 0.8), (0, 0.8), (0, 0.25)])
def test_a_short_edge_is_named(axis, amount):
    atoms, edge = short_by(axis, amount)
    message = warnings(atoms, steps=200)
    assert f"too close across the periodic boundary along {'xy'[axis]}" in message
    assert f"about {edge:.3f}" in message
    assert "timestep" not in message


def test_a_blow_up_blames_the_boundary():
    message = warnings(short_by(1, 0.8)[0], "--set", "timestep=8", steps=200, status=1)
    assert "likely cause is atoms that start too close across" in message
    assert Path("run.last-good.xyz").exists()
