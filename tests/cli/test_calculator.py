"""mdrun.Calculator, Tersoff and NEP, held to the rules of ASE's Calculator."""

import copy
import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import ase.build
import ase.io
import nep_models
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


def between_layers():
    lj = {"epsilon": 0.00239, "sigma": 3.41, "cutoff": 8}
    return {"pairs": [{"elements": ["C", "C"], "between": "layers", "lj": lj}]}


def bonded_energy(atoms):
    with pytest.warns(UserWarning, match="stacked layers"):
        return fresh_energy(atoms)


def bilayer():
    atoms = sheet()
    atoms.pbc = True, True, False
    upper = atoms.copy()
    upper.translate([0.3, 0.2, 3.4])
    atoms += upper
    atoms.rattle(0.03, seed=4)
    atoms.calc = mdrun.Calculator(between_layers(), backend="cpu")
    return atoms


def test_the_parts_of_each_atom_add_up():
    atoms = bilayer()
    assert atoms.get_potential_energy() < bonded_energy(atoms) - 0.5
    assert atoms.get_stress() == pytest.approx(calculate_numerical_stress(atoms), abs=1e-6)
    assert atoms.get_potential_energies().sum() == pytest.approx(atoms.get_potential_energy())
    assert atoms.get_stresses().sum(axis=0) == pytest.approx(atoms.get_stress())
    assert np.ptp(atoms.get_potential_energies()) > 0.01


def test_the_layer_array_decides_which_atoms_attract():
    atoms = bilayer()
    bound = atoms.get_potential_energy()
    atoms.set_array("layer", np.zeros(36, int))
    with pytest.warns(UserWarning, match="only one layer"):
        assert atoms.get_potential_energy() == pytest.approx(bonded_energy(atoms), abs=1e-9)
    atoms.arrays["layer"][18:] = 7
    assert atoms.get_potential_energy() == pytest.approx(bound, abs=1e-9)
    with pytest.raises(mdrun.InputError, match="one whole number for each"):
        mdrun.Simulation({"stages": [{"steps": 0}]}, atoms=atoms, layers=[0, 1])


def test_another_arrangement_of_the_same_atoms_has_its_own_layers():
    atoms = bilayer()
    energy = atoms.get_potential_energy()
    atoms.positions = np.roll(atoms.positions, 5, axis=0)
    assert atoms.get_potential_energy() == pytest.approx(energy, abs=1e-9)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_potential_group_is_copied_and_set(duplicate):
    atoms, group = bilayer(), between_layers()
    atoms.calc.set(potential=group)
    energy = atoms.get_potential_energy()
    twin = duplicate(atoms.calc)
    group["pairs"][0]["lj"]["epsilon"] *= 2
    twin.set(potential=group)
    binding = energy - bonded_energy(atoms)
    assert twin.get_potential_energy(atoms) == pytest.approx(energy + binding, abs=1e-9)
    ase.io.write("bilayer.traj", atoms)
    assert ase.io.read("bilayer.traj").calc.parameters["potential"] == between_layers()


def test_a_potential_is_a_group_and_not_a_name():
    with pytest.raises(mdrun.InputError, match="must be a dict"):
        mdrun.Calculator("stuart-2000").get_potential_energy(sheet())


def test_each_atoms_energy_must_be_among_the_fields():
    simulation = mdrun.Simulation({"stages": [{"steps": 0}]}, atoms=sheet())
    with pytest.raises(mdrun.InputError, match='"energy" in output.fields'):
        simulation.get_sites()


def test_an_interlayer_force_follows_the_layer_array():
    atoms = bilayer()
    atoms.calc.set(potential={"interlayer": {"ilp": "ouyang-2018", "every": 5}})
    bound = atoms.get_potential_energy()
    assert bound < bonded_energy(atoms) - 0.5
    assert atoms.get_stress() == pytest.approx(calculate_numerical_stress(atoms), abs=1e-6)
    assert atoms.get_potential_energies().sum() == pytest.approx(bound)
    atoms.set_array("layer", np.zeros(36, int))
    with pytest.warns(UserWarning, match="only one layer"):
        assert atoms.get_potential_energy() == pytest.approx(bonded_energy(atoms), abs=1e-9)


def test_setting_the_atoms_keeps_the_phase_of_the_impulses():
    config = {"potential": {"interlayer": {"kc": "ouyang-2018", "every": 4}}}
    config |= {"stages": [{"steps": 8}], "engine": {"backend": "cpu"}}
    found = []
    for interrupted in (False, True):
        simulation = mdrun.Simulation(config, atoms=bilayer())
        simulation.advance(2)
        if interrupted:
            simulation.set(positions=simulation.get().positions)
        simulation.advance(6)
        found.append(simulation.get().velocities)
    assert np.array_equal(*found)


def test_the_nep_calculator_gives_what_calorine_does():
    answer = json.loads(nep_models.ANSWERS.read_text())["zbl-factor"]
    Path("nep.txt").write_text(nep_models.text_of("zbl-factor"))
    atoms = nep_models.structure()
    atoms.calc = pickled(mdrun.NEP(Path("nep.txt"), backend="cpu"))
    assert atoms.get_potential_energy() == pytest.approx(answer["energy"], abs=1e-8)
    assert atoms.get_forces() == pytest.approx(np.array(answer["forces"]), abs=1e-7)
    assert atoms.get_stress() == pytest.approx(answer["stress"], abs=1e-9)
    assert atoms.get_potential_energies().sum() == pytest.approx(answer["energy"], abs=1e-8)
