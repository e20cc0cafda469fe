"""structure.passivate, and what hydrogen asks of a run."""

import shutil
import subprocess
import sys
from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pytest
from ase.neighborlist import neighbor_list
from conftest import BIN, md_run, refusal, results

sys.path.insert(0, str(BIN / "../python"))
from mdrun import Output
from mdrun.plot.sheet import view_of

REBO = 'potential = { rebo = "brenner-2002"; };'
RIBBON = 'lattice = "graphene"; shape = "zigzag-ribbon"; cells = [4, 2];'
AIREBO = 'potential = { airebo = "stuart-2000"; };'
REFERENCE = ("--backend", "reference")


def config(structure, stages="{ steps = 0; }", extra=REBO):
    return f"""structure = {{ {structure} passivate = "H"; }}; stages = ( {stages} ); {extra}
               output = {{ structure = "end.xyz"; structure_columns = ["force"]; }};"""


def passivated(structure, extra=REBO):
    """The atoms. A sound structure gets no warning."""
    assert md_run(config(structure, extra=extra), *REFERENCE, "--overwrite").stderr == ""
    return ase.io.read("end.xyz")


def neighbours(atoms, symbol, within):
    found = neighbor_list("i", atoms, within)
    return np.bincount(found, minlength=len(atoms))[atoms.symbols == symbol]


def assert_saturated(atoms):
    """Each carbon has three bonds, and each hydrogen has one, and is clear of the others."""
    assert set(neighbours(atoms, "C", {("C", "C"): 1.85, ("C", "H"): 1.55})) == {3}
    assert set(neighbours(atoms, "H", {("C", "H"): 1.55, ("H", "H"): 1.5})) == {1}


def from_atoms(atoms):
    ase.io.write("in.xyz", atoms)
    return 'file = "in.xyz";'


SHEET = 'lattice = "graphene"; cells = [10, 6];'
EDGES = {
    "zigzag": (RIBBON, 8),
    "armchair": ('lattice = "graphene"; shape = "armchair-ribbon"; cells = [3, 2];', 8),
    "narrowest period": ('lattice = "graphene"; shape = "zigzag-ribbon"; cells = [1, 2];', 2),
    "vacancy": (SHEET + "vacancies = 0.004;", 3),
    "vacancies": (SHEET + "vacancies = 0.05;", None),
    "hole": (SHEET + "holes = { radius = 3; };", 9),
    "crack": (SHEET + "crack = { length = 12; };", None),
    "slanted crack": (SHEET + "crack = { length = 14; angle = 80; };", None),
    "corners": (SHEET + "periodic = [false, false, false];", None),
    "open tube": (
        'lattice = "graphene"; shape = "tube"; chirality = [6, 3]; length = 12;'
        "periodic = [false, false, false];",
        None,
    ),
}


@pytest.mark.parametrize("kind", EDGES)
def test_every_edge_is_saturated(kind):
    structure, hydrogens = EDGES[kind]
    atoms = passivated(structure)
    assert_saturated(atoms)
    assert hydrogens in (None, atoms.symbols.count("H"))
    assert (np.diff(atoms.numbers) <= 0).all()


@pytest.mark.parametrize("potential", [REBO, AIREBO])
def test_a_plain_edge_stays_flat_and_its_hydrogens_are_at_rest(potential):
    atoms = passivated(RIBBON, potential)
    assert np.ptp(atoms.positions[:, 2]) < 1e-12
    assert neighbor_list("d", atoms, {("C", "H"): 1.5}) == pytest.approx(1.09, abs=0.005)
    assert np.abs(atoms.get_forces()[atoms.numbers == 1]).max() < 0.03


@pytest.mark.parametrize("name", ["C6H6", "C2H4", "butadiene"])
def test_a_molecule_regains_its_hydrogens_in_any_orientation(name):
    whole = ase.build.molecule(name)
    whole.rotate(50, (1, 2, 3))
    atoms = passivated(from_atoms(whole[whole.numbers == 6]))
    assert atoms.get_chemical_formula() == whole.get_chemical_formula()
    assert_saturated(atoms)
    if name != "C2H4":  # whose carbons give no plane
        apart = np.linalg.norm(atoms.positions[:, None] - whole.positions, axis=2)
        assert apart.min(axis=1).max() < 0.15


@pytest.mark.parametrize("name", ["C6H6", "C2H2", "CH4", "C60"])
def test_a_saturated_molecule_is_left_alone(name):
    whole = ase.build.molecule(name)
    assert len(passivated(from_atoms(whole))) == len(whole)


def test_a_hydrogen_has_the_layer_velocity_and_constraint_of_its_carbon():
    ring = ase.build.molecule("C6H6")[:6]
    upper = ring.copy()
    upper.translate([0, 0, 8])
    upper.set_velocities([[0.01, 0, 0]] * 6)
    rings = ring + upper
    rings.new_array("layer", np.repeat([4, 9], 6))
    rings.constraints = ase.constraints.FixAtoms(range(6))
    atoms = passivated(from_atoms(rings))
    assert (atoms.arrays["layer"] == np.tile(rings.arrays["layer"], 2)).all()
    assert atoms.get_velocities()[12:] == pytest.approx(rings.get_velocities(), abs=1e-8)
    assert list(atoms.constraints[0].index) == [*range(6), *range(12, 18)]


def test_an_isotope_is_of_the_lattice_unless_it_names_hydrogen():
    atoms = passivated(RIBBON + "isotope = { mass = 13; fraction = 1; };")
    assert atoms.get_masses() == pytest.approx([13] * 32 + [1.008] * 8)
    atoms = passivated(RIBBON + 'isotope = { element = "H"; mass = 2; fraction = 1; };')
    assert atoms.get_masses() == pytest.approx([12.011] * 32 + [2] * 8)


@pytest.mark.parametrize("defect", ["holes = { radius = 2; };", "vacancies = 0.1;"])
def test_defects_in_a_file_with_hydrogen_leave_no_free_hydrogen(defect):
    ribbon = passivated('lattice = "graphene"; shape = "armchair-ribbon"; cells = [6, 4];')
    source = from_atoms(ribbon[::-1])
    assert_saturated(passivated(source + defect))
    md_run(config(source + defect).replace('passivate = "H";', ""), *REFERENCE, "--overwrite")
    assert ase.io.read("end.xyz").symbols.count("H") >= 10


def test_a_free_bond_with_no_room_is_reported():
    rings = ase.build.molecule("C6H6")[:6]
    rings += ase.Atoms("Ar3", [[0, 2.8, 0], [0, 2, 1.3], [0, 2, -1.3]])
    argon = 'pairs = ( { elements = ["C", "Ar"]; zbl = { inner = 1; outer = 2; }; } );'
    text = config(from_atoms(rings), extra=REBO.replace("; }", f"; {argon} }}"))
    assert "leaves 1 of the 6 free bonds" in md_run(text, *REFERENCE).stderr


def test_a_potential_without_hydrogen_is_refused_by_name():
    message = refusal(config(RIBBON, extra=""))
    assert 'structure.passivate: the Tersoff potential "lindsay-broido-2010" has no h' in message
    assert "structure.passivate" in refusal(config(RIBBON).replace('"H"', '"F"'))


DEUTERIUM = 'isotope = { element = "H"; mass = 2.014; fraction = %g; };'
FIXED = 'groups = ( { name = "h"; fixed = true; } );'


@pytest.mark.parametrize(
    ("structure", "stage", "limit"),
    [
        ("", "", 0.5),
        ("", "timestep = 0.5;", None),
        ("", 'ensemble = "minimize";', None),
        ("", FIXED, None),
        (DEUTERIUM % 1, "timestep = 0.7;", None),
        (DEUTERIUM % 1, "", 0.71),
        (DEUTERIUM % 0.5, "timestep = 0.7;", 0.5),
    ],
)
def test_too_long_a_timestep_gets_one_warning_before_the_run(structure, stage, limit):
    stages = ", ".join([f"{{ {stage} steps = 9; }}"] * 2)
    text = config(RIBBON + structure, stages) + 'groups = ( { name = "h"; element = "H"; } );'
    warnings = md_run(text, "--check").stderr.splitlines()
    assert [f"at most {limit} fs" in line for line in warnings] == [True] * bool(limit)
    assert not Path("run.h5md").exists()


def test_a_spectrum_reaches_the_vibration_of_hydrogen():
    stage = '{ name = "s"; timestep = 0.25; steps = 420; %s }'
    stage %= "measure = { spectrum = { points = 16; }; };"
    md_run(config(RIBBON, stage) + "velocities = { temperature = 600; };", *REFERENCE)
    found = results("s")
    high = found["frequency"] > 70
    assert 80 < found["frequency"][high][found["vdos"][high].argmax()] < 100


@pytest.mark.parametrize(("inner_cutoff", "bonded"), [("", 0), ("inner_cutoff = 2.0;", 1)])
def test_a_picture_counts_bonds_as_the_potential_does(inner_cutoff, bonded):
    """Two carbons are 1.9 angstrom apart, and one of them has two hydrogens."""
    atoms = ase.Atoms("H2C2", [[-0.5, 0.95, 0], [-0.5, -0.95, 0], [0, 0, 0], [1.9, 0, 0.1]])
    text = config(from_atoms(atoms), extra=REBO.replace("; }", f"; {inner_cutoff} }}"))
    md_run(text.replace('passivate = "H";', ""), *REFERENCE)
    view = view_of(Output("run.h5md"), 0, "coordination")
    assert list(view.values) == [2 + bonded, bonded, 1, 1]
    assert view.widths[0] > view.widths[3]


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
def test_lammps_finds_the_same_energy_in_the_exported_ribbon():
    """The box is periodic on every axis, so its vacuum must be wider than AIREBO's range."""
    energy = passivated(RIBBON + "vacancies = 0.03;", AIREBO).get_potential_energy()
    text = config(RIBBON + "vacancies = 0.03;", extra=AIREBO)
    md_run(text.replace('xyz"; structure_columns = ["force"]', 'data"'), *REFERENCE)
    script = """units metal\nread_data end.data\npair_style airebo 3.0 1 1
        pair_coeff * * CH.airebo C H\nrun 0\nprint "energy $(pe)"\n"""
    printed = subprocess.check_output(["lmp", "-log", "none"], input=script, text=True)
    assert float(printed.split("\nenergy ")[1].split()[0]) == pytest.approx(energy, abs=1e-6)
