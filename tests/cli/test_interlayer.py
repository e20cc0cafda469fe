"""potential.interlayer: its files, its messages, its impulses, and its known numbers."""

import shutil
from pathlib import Path

import ase.io
import h5py
import numpy as np
import pytest
from ase import Atoms
from conftest import DATA, DOUBLE, energies, from_file, md_run, refusal, results, series, sheet
from resuming import assert_same, contents, go, stop_at, study

LAMMPS = Path("/usr/share/lammps/potentials")
ILP = 'ilp = "ouyang-2018";'
REBO, KINACI = 'rebo = "brenner-2002";', 'tersoff = "kinaci-2012";'
ENTRY = (
    "C C 3.205843 7.511126 1.235334 1.528338E-5 37.530428 15.499947 0.7954443 3.681440 "
    "25.714535E3 1.0 2.0"
)


def potential(interlayer=ILP, others=""):
    return f"potential = {{ {others} interlayer = {{ {interlayer} }}; }};\n"


def bilayer(stages="{ steps = 0; }", structure=""):
    return sheet([3, 2], stages, "layers = 2;" + structure)


def reference(name):
    return from_file(DATA / "reference/pairs" / f"{name}.xyz")


def energy(config):
    md_run(config, *DOUBLE, "--overwrite")
    return energies()[0]


def saved(atoms):
    ase.io.write("input.xyz", atoms)
    return from_file("input.xyz")


# ---- Known numbers ----


@pytest.mark.parametrize(
    ("force", "stacking", "spacing", "binding"),
    [
        ("ilp", "AB", 3.371, -24.32),
        ("ilp", "AA", 3.613, -18.75),
        ("kc", "AB", 3.394, -24.85),
        ("kc", "AA", 3.609, -19.96),
    ],
)
def test_a_rigid_bilayer_binds_as_in_lammps(force, stacking, spacing, binding):
    def per_atom(gap):
        keys = f'bond = 1.42; stacking = "{stacking}"; spacing = {gap};'
        return energy(bilayer(structure=keys) + potential(f'{force} = "ouyang-2018";', REBO)) / 48

    apart = per_atom(20)
    gaps = np.array([-0.01, 0, 0.01])
    a, b, c = np.polyfit(gaps, [per_atom(spacing + gap) - apart for gap in gaps], 2)
    assert -b / (2 * a) == pytest.approx(0, abs=1e-3)
    assert 1000 * c == pytest.approx(binding, abs=0.01)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_the_bonded_potential_acts_only_within_a_layer(backend):
    """With bonds that fade out to 2.1 angstrom, two atoms of different layers are 2.05 apart."""
    atoms = Atoms("C2", [[0, 0, 0], [0, 0, 2.05]])
    Path("none.ilp").write_text(ENTRY.replace(" 1.0 ", " 0 "))
    lj = 'pairs = ({ elements = ["C", "C"]; lj = { epsilon = 1; sigma = 2.05; cutoff = 4.1; }; });'
    config = saved(atoms)
    found = []
    for keys in ("", potential('ilp = "none.ilp";'), potential('ilp = "none.ilp";', lj)):
        md_run(config + keys, *DOUBLE, "--overwrite", "--backend", backend)
        found.append(energies()[0])
    assert found[0] < -0.01
    assert found[1:] == pytest.approx([0, 4 * (2**-6 - 2**-12)], abs=1e-12)


def test_the_layers_of_a_bilayer_breathe_and_shear():
    """The breathing mode follows from the curvature of the rigid layers' energy."""

    def cell(gap, measure=""):
        keys = f'shape = "primitive"; layers = 2; bond = 1.42; spacing = {3.4 + gap};'
        stage = f'{{ name = "s"; steps = 0; {measure} }}'
        return energy(sheet([1, 1], stage, keys) + potential(ILP + "cutoff = 10;", REBO))

    stiffness = (cell(-0.002) - 2 * cell(0) + cell(0.002)) / 0.002**2
    breathing = np.sqrt(stiffness * 9.648533e-3 / 12.011) / (2 * np.pi) * 1000
    cell(0, "measure = { phonons = { points = 1; mesh = [1, 1, 1]; }; };")
    at_gamma = results("s")["frequencies_at_G"]
    assert at_gamma[:3] == pytest.approx(0, abs=0.02)
    assert 0.3 < at_gamma[3] == pytest.approx(at_gamma[4], abs=0.01)
    assert at_gamma[5] == pytest.approx(breathing, rel=0.01)


# ---- Files ----


@pytest.mark.skipif(not (LAMMPS / "BNCH.ILP").exists(), reason="needs LAMMPS's potential files")
@pytest.mark.parametrize(
    ("force", "file", "case", "bonded"),
    [
        ("ilp", "BNCH.ILP", "graphene_on_hbn.kinaci+ilp", KINACI),
        ("ilp", "BNCH.ILP", "flake_on_sheet.rebo+ilp", REBO),
        ("kc", "CH_taper.KC", "flake_on_sheet.rebo+kc", REBO),
    ],
)
def test_a_file_of_lammps_equals_the_built_in_set(force, file, case, bonded):
    built_in = energy(reference(case) + potential(f'{force} = "ouyang-2018";', bonded))
    assert energy(reference(case) + potential(f'{force} = "{LAMMPS / file}";', bonded)) == built_in


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# a comment\r\n\r\n" + ENTRY.replace(" ", "\t") + " # another\r\n",
        ENTRY.replace(" 37.5", "\n37.5").replace("E3", "d3"),
        "Mo S" + " 1" * 11 + "\n" + ENTRY,
        ENTRY.replace("1.528338E-5 37.530428", "1.528338E-8 0.037530428").replace(
            "E3 1.0", " 1000"
        ),
        "# UNITS: real\n" + ENTRY.replace(" 1.0 ", " 23.060549 "),
    ],
)
def test_another_spelling_of_a_file_gives_the_same_energy(text):
    Path("my.ilp").write_text(text, newline="")
    expected = energy(bilayer() + potential())
    assert energy(bilayer() + potential('ilp = "my.ilp";')) == pytest.approx(expected, abs=1e-10)
    with h5py.File("run.h5md") as file:
        assert b"7.511126" in file["parameters/interlayer"][()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#\n" + ENTRY.replace("1.235334", "1,2"), "my.ilp:2: delta"),
        ("#\n" + ENTRY.replace("1.235334", "0"), "my.ilp:2: delta must be from"),
        (ENTRY.replace("37.530428", "nan"), "my.ilp:1: C must be from"),
        (ENTRY[:-3] + "16", "my.ilp:1: rcut must be from 0 to 4"),
        (f"{ENTRY}\n{ENTRY}", "my.ilp:2: a second entry for C C"),
        (
            f"{ENTRY}\nB B 1 2\n{ENTRY}",
            "my.ilp:2: an entry is 2 elements and 11 numbers, and this has too few",
        ),
        (ENTRY + " 16.0", "my.ilp:1: an entry is 2 elements and 11 numbers, and this has too many"),
        ("C C" + " 1" * 10, "give it as potential.interlayer.kc"),
        ("C C" + " 1" * 9, "kolmogorov/crespi/z"),
        ("C C C" + " 1" * 14, "give it as potential.tersoff"),
        ("", "has no ILP parameters for C"),
    ],
)
def test_a_bad_file_is_refused(text, message):
    Path("my.ilp").write_text(text)
    assert message in refusal(bilayer() + potential('ilp = "my.ilp";'))


def test_a_file_needs_both_orders_of_a_pair():
    lines = (DATA / "potentials/BNCH_ouyang_2018.ilp").read_text().splitlines()
    Path("my.ilp").write_text("\n".join(line for line in lines if not line.startswith("N B")))
    config = reference("hbn_bilayer.kinaci+ilp") + potential('ilp = "my.ilp";', KINACI)
    assert "has no entry for N B" in refusal(config)


def test_the_file_is_not_overwritten():
    Path("my.ilp").write_text(ENTRY)
    config = bilayer() + potential('ilp = "my.ilp";')
    assert "is an input" in refusal(config, "--output", "my.ilp", "--overwrite")


def test_lammps_data_has_the_layers_and_the_charges():
    keys = potential(ILP, KINACI)
    config = reference("graphene_on_hbn.kinaci+ilp") + keys
    expected = energy(config + 'output = { structure = "end.data"; };')
    atoms = ase.io.read("end.data", format="lammps-data")
    source = ase.io.read(DATA / "reference/pairs/graphene_on_hbn.kinaci+ilp.xyz")
    assert list(atoms.arrays["mol-id"]) == list(source.arrays["layer"])
    charges = {"B": 0.42, "N": -0.42, "C": 0}
    assert list(atoms.get_initial_charges()) == [charges[s] for s in source.symbols]
    assert energy(from_file("end.data") + keys) == pytest.approx(expected, abs=1e-8)


# ---- Messages ----


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (potential("every = 5;"), "needs exactly one of 'ilp' 'kc'"),
        (potential(ILP + 'kc = "ouyang-2018";'), "needs exactly one of"),
        (potential('ilp = "ouyang";'), 'the built-in sets are "ouyang-2018"'),
        (potential(ILP + "every = 0;"), "potential.interlayer.every"),
        (potential(ILP + "every = 101;"), "potential.interlayer.every"),
        (potential(ILP + "cutoff = 31;"), "potential.interlayer.cutoff"),
        (potential(ILP, 'airebo = "stuart-2000";'), "would then count twice"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    assert message in refusal(bilayer() + keys)


def test_an_element_that_the_file_lacks_is_refused():
    config = reference("graphene_on_hbn.kinaci+ilp") + potential('kc = "ouyang-2018";', KINACI)
    assert "has no Kolmogorov-Crespi parameters for " in refusal(config)


def test_a_gas_is_left_to_its_pair_forces():
    """ILP has parameters for nitrogen, but those are for a sheet of h-BN."""
    zero = "lj = { epsilon = 0; sigma = 3; cutoff = 4; };"
    pairs = f'pairs = ({{ elements = ["C", "N"]; {zero} }}, {{ elements = ["N", "N"]; {zero} }});'
    gas = 'gas = { element = "N"; count = 3; z = [7.0, 9.0]; };'
    with_gas = energy(bilayer(structure=gas) + potential(ILP, pairs))
    assert with_gas == pytest.approx(energy(bilayer() + potential()), abs=1e-10)


@pytest.mark.parametrize(
    ("positions", "message"),
    [
        ([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], "atom 0 has 4 neighbours"),
        ([[1, 1, 1], [-1, -1, -1]], "the 2 neighbours of atom 0 in its layer lie on one line"),
    ],
)
def test_an_atom_without_a_normal_is_refused(positions, message):
    positions = 0.85 * np.array([[0, 0, 0], *positions])
    assert message in refusal(saved(Atoms("C" * len(positions), positions)) + potential())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (sheet([3, 2], "{ steps = 0; }") + potential(), "only one layer"),
        (bilayer(structure="periodic = [true, true, true];") + potential(), "own periodic image"),
        (bilayer(), "without potential.interlayer"),
        (bilayer("{ steps = 1; }") + potential(ILP + "every = 7;"), "every to at most 6,"),
        (
            bilayer("{ steps = 1; timestep = 0.25; }", 'shape = "zigzag-ribbon"; passivate = "H";')
            + potential(ILP + "every = 13;", REBO),
            "every to at most 12,",
        ),
    ],
)
def test_a_doubtful_run_gets_one_warning(config, message):
    stderr = md_run(config).stderr
    assert message in stderr
    assert stderr.count("warning") == 1


def test_a_sound_run_gets_no_warning():
    assert (
        "warning" not in md_run(bilayer("{ steps = 12; }") + potential(ILP + "every = 6;")).stderr
    )


# ---- Impulses ----


def layered_study(kind):
    config = study(kind).replace("cells = [4, 4];", "cells = [4, 4]; layers = 2;")
    keys = f"interlayer = {{ {ILP} cutoff = 9; every = 4; }};"
    if "potential = {" in config:
        return config.replace("potential = {", "potential = { " + keys).replace("4.0", "7.5")
    return config + f"potential = {{ {keys} }};"


@pytest.mark.parametrize("kind", ["nve", "npt", "hnemd", "green-kubo", "nemd", "quasi-static"])
def test_a_stop_at_each_phase_changes_no_bit(kind):
    config = layered_study(kind)
    go(config, "--output", "whole.h5md")
    for step in (101, 102, 103, 104) if kind in ("nve", "npt") else (103,):
        stop_at(step, config, "--resume")
    go(config, "--resume")
    assert_same(contents(), contents("whole.h5md"))


def test_a_resume_knows_the_parameters():
    Path("my.ilp").write_text(ENTRY)
    config = bilayer("{ steps = 6; }") + potential('ilp = "my.ilp"; every = 2;')
    md_run(config)
    longer = config.replace("steps = 6", "steps = 8")
    changed = md_run(longer.replace("every = 2", "every = 3"), "--resume", status=2).stderr
    assert "potential.interlayer.every: is not as it was" in changed
    shutil.copy("my.ilp", "moved.ilp")
    Path("my.ilp").write_text(ENTRY.replace("37.53", "37.54"))
    assert "potential.interlayer: is not as it was" in md_run(longer, "--resume", status=2).stderr
    md_run(longer.replace("my.ilp", "moved.ilp"), "--resume")


def test_output_changes_no_bit_of_a_run_with_impulses():
    found = []
    for every in (1, 23):
        config = bilayer('{ ensemble = "npt"; temperature = 300; steps = 23; }')
        config += f"output = {{ thermo_every = {every}; }};" + potential(ILP + "every = 5;")
        md_run(config, "--overwrite")
        found.append(series("conserved_energy")[-1])
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("stage", "has_impulses"),
    [
        ("", True),
        ('ensemble = "minimize";', False),
        (
            "measure = { hnemd = { drive = [0.0, 1e-3, 0.0]; }; spectrum = { points = 4; }; }; "
            'ensemble = "nvt"; temperature = 300;',
            False,
        ),
    ],
)
def test_a_minimiser_and_a_spectrum_take_no_impulses(stage, has_impulses):
    config = bilayer(f"{{ {stage} steps = 211; }}")
    found = [energy(config + potential(ILP + f"cutoff = 9; every = {n};")) for n in (1, 5)]
    assert (found[0] != found[1]) == has_impulses
