"""mdrun.Tersoff, held to the rules of ASE's Calculator."""

import copy
import os
import pickle
import shutil
import sys
from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pytest
from ase.calculators.calculator import PropertyNotImplementedError
from ase.calculators.fd import calculate_numerical_stress
from ase.constraints import FixAtoms, FixedPlane
from conftest import BIN, DATA

if "MD_SANITIZED" in os.environ or not (BIN / "../lib/libmdrun.so").exists():
    pytest.skip("no shared library that Python can load", allow_module_level=True)
sys.path.insert(0, str(BIN / "../python"))
import mdrun

CARBON, OTHER = "lindsay-broido-2010", "kinaci-2012"


def sheet(potential=CARBON, formula="C2", size=3):
    atoms = ase.build.graphene(formula, a=2.49, size=(size, size, 1), vacuum=10)
    atoms.calc = mdrun.Tersoff(potential, backend="cpu")
    return atoms


def fresh_energy(atoms, potential=CARBON):
    return mdrun.Tersoff(potential, backend="cpu").get_potential_energy(atoms)


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
def test_a_used_calculator_is_copied_with_its_atoms(duplicate):
    atoms = sheet()
    atoms.get_potential_energy()
    twin = duplicate(atoms)
    assert twin.get_potential_energy() == pytest.approx(-143.59786, abs=1e-5)
    twin.rattle(0.05, seed=1)
    assert twin.get_potential_energy() == pytest.approx(fresh_energy(twin), abs=1e-9)
    assert twin.get_potential_energy() > -143.5
    assert atoms.get_potential_energy() == pytest.approx(-143.59786, abs=1e-5)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_copy_has_parameters_of_its_own(duplicate):
    atoms = sheet(OTHER, "BN", 4)
    energy = atoms.get_potential_energy()
    twin = duplicate(atoms.calc)
    twin.set(precision="mixed")
    assert twin.get_potential_energy(atoms) == pytest.approx(energy, abs=1e-3)
    assert (twin.parameters.potential, atoms.calc.parameters.precision) == (OTHER, "double")


CHANGES = {
    "numbers": lambda atoms: atoms.numbers.put(0, 7),
    "pbc": lambda atoms: atoms.set_pbc([True, False, False]),
    "cell": lambda atoms: atoms.set_cell(atoms.cell * 1.02),
    "count": lambda atoms: atoms.pop(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_counts_whatever_the_caller_lists(change):
    atoms = sheet(OTHER)
    before = atoms.get_potential_energy()
    CHANGES[change](atoms)
    atoms.calc.calculate(atoms, ["energy"], ["positions"])
    assert atoms.calc.results["energy"] == pytest.approx(fresh_energy(atoms, OTHER), abs=1e-9)
    assert abs(atoms.calc.results["energy"] - before) > 0.01


def test_a_failure_leaves_no_old_result():
    atoms = sheet()
    atoms.get_potential_energy()
    atoms.numbers[0] = 79
    with pytest.raises(mdrun.InputError):
        atoms.calc.calculate(atoms)
    with pytest.raises(mdrun.InputError):
        atoms.get_potential_energy()


def test_set_names_a_parameter_that_has_no_effect():
    with pytest.warns(UserWarning, match="ignores 'cutoff'"):
        sheet().calc.set(cutoff=3.0)


def test_reset_reads_the_file_again_and_a_trajectory_keeps_its_path():
    atoms, path = sheet(), Path("own.tersoff")
    shutil.copy(DATA / "potentials/C_lindsay_broido_2010.tersoff", path)
    atoms.calc.set(potential=path)
    energy = atoms.get_potential_energy()
    ase.io.write("sheet.traj", atoms)
    stored = ase.io.read("sheet.traj")
    assert stored.calc.parameters["potential"] == "own.tersoff"
    assert stored.get_potential_energy(force_consistent=True) == energy
    assert mdrun.Tersoff(**atoms.calc.todict()).get_potential_energy(atoms) == energy

    path.unlink()
    atoms.calc.reset()
    with pytest.raises(mdrun.InputError, match="own.tersoff"):
        atoms.calc.calculate(atoms, ["energy"], [])


@pytest.mark.parametrize("pbc", [(True, True, False), (True, False, False), False])
def test_the_stress_with_open_axes_is_over_the_cells_volume(pbc):
    atoms = sheet()
    atoms.pbc = pbc
    atoms.rattle(0.03, seed=2)
    assert np.abs(atoms.get_stress()).max() > 1e-4
    assert atoms.get_stress() == pytest.approx(calculate_numerical_stress(atoms), abs=1e-7)
    atoms.cell[2] = 0
    with pytest.raises(PropertyNotImplementedError):
        atoms.get_stress()


def test_constraints_are_left_to_ase():
    atoms = sheet()
    atoms.rattle(0.03, seed=3)
    free = atoms.get_forces()
    atoms.constraints = [FixAtoms([0]), FixedPlane([1], [0, 0, 1])]
    atoms.calc.reset()
    assert atoms.get_forces(apply_constraint=False) == pytest.approx(free, abs=1e-12)
    assert not atoms.get_forces()[0].any()
