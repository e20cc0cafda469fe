"""Structures from other programs, and for them."""

import csv
import re
import shutil
import subprocess
from pathlib import Path

import ase.io
import h5py
import numpy as np
import pytest
from conftest import DATA, SHEET, energies, from_file, md_run, refusal

EXACT = ("--precision", "double", "--set", "output.precision=double", "--overwrite")

DIMER = """\
title

2 atoms
2 atom types
0 9 xlo xhi
0 9 ylo yhi
0 9 zlo zhi

Masses

1 12.011
2 13.003 # C

Atoms

7 2 0.4 1 1 1 0 0
3 1 8.0 1 1 0 0 0

Velocities

3 10 0 0
7 0 20 0
"""

with open(DATA / "structures/expected.tsv") as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t"))


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_files_from_other_programs_give_their_energies(row):
    settings = [f"structure.frame={row['frame']}"]
    if row["writer"] == "VMD":
        settings.append("structure.periodic=[false,false,false]")
    if row["file"] == "ase_default.data":
        settings.append('structure.elements=["C"]')
    flags = [word for setting in settings for word in ("--set", setting)]
    md_run(from_file(DATA / "structures" / row["file"]), *EXACT, *flags)
    potential, kinetic = energies()
    assert potential == pytest.approx(float(row["potential_eV"]), abs=1e-6)
    assert kinetic == pytest.approx(float(row["kinetic_eV"]), abs=1e-4)


def test_what_a_data_file_leaves_open_is_asked_for():
    assert "structure.elements" in refusal(from_file(DATA / "structures/ase_default.data"))
    assert "structure.periodic" in refusal(from_file(DATA / "structures/vmd_topotools_full.data"))


@pytest.mark.parametrize(
    "text",
    [
        DIMER,
        "\ufeff" + DIMER.replace("\n", "\r\n").replace(" ", "\t"),
        DIMER.replace("7 2 ", "7 2 0.5 ").replace("3 1 8", "3 1 -0.5 8"),
        DIMER.replace("7 2 ", "7 1 2 ")
        .replace("3 1 8", "3 1 1 8")
        .replace("Atoms", "Atoms # bond"),
        DIMER.replace("Masses", "Atom Type Labels\n\n1 C\n2 heavy\n\nMasses")
        .replace("2 13.003", "heavy 12.0")
        .replace("7 2 ", "7 heavy "),
    ],
)
def test_data_files_are_ordered_by_id_and_unwrapped(text):
    Path("dimer").write_bytes(text.encode())
    md_run(from_file("dimer"), *EXACT)
    with h5py.File("run.h5md") as file:
        atoms = file["particles/trajectory"]
        np.testing.assert_allclose(atoms["position/value"][0], [[8, 1, 1], [9.4, 1, 1]])
        np.testing.assert_allclose(atoms["velocity/value"][0], [[0.01, 0, 0], [0, 0.02, 0]])
        assert list(atoms["species"]) == [6, 6]
        assert list(atoms["mass"]) == [12.011, 12.0 if "heavy" in text else 13.003]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("2 atoms", "3 atoms", "announces 3 atoms, and has 2"),
        ("7 0 20 0\n", "", "1 in Velocities"),
        ("7 0 20", "8 0 20", "a.data:22: id 8 is not among"),
        ("7 2 0.4", "7 3 0.4", "a.data:16: the atom type must be"),
        ("0.4", "0,4", "a.data:16: .*decimal point"),
        ("7 2 ", "7 1 2 ", "a.data:16: the atom style is unknown"),
        ("Atoms", "Atoms # full", "style full has 7 or 10 columns"),
        (" # C", "", "element of type 2"),
        ("0.4 1 1 1", "8.1 1 1 0", "a.data:16: atom 1 overlaps atom 0 of line 17"),
        ("0 9 zlo zhi", "", "axis c is periodic"),
        ("2 atom types", "99 atom types", "limit of 64"),
    ],
)
def test_bad_data_files(old, new, expected):
    Path("a.data").write_text(DIMER.replace(old, new))
    assert re.search(expected, refusal(from_file("a.data")))


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ('structure.elements=["C"]', "applies to structure.file alone"),
        ('structure.elements=["Q"]', "not a chemical symbol"),
        ("output.structure=a.pdb", "must end in .xyz"),
        ("output.structure=none/a.xyz", "No such file"),
        ('output.structure_columns=["energy"]', "only with an output.structure"),
    ],
)
def test_bad_structure_keys(assignment, expected):
    assert expected in refusal(SHEET, "--set", assignment)


def test_a_stored_frame_continues_the_run():
    md_run(SHEET, *EXACT)
    unbroken = energies()
    Path("run.h5md").rename("first.h5md")
    assert "frames are 0 to 3" in refusal(from_file("first.h5md"), "--set", "structure.frame=4")
    md_run(from_file("first.h5md", steps=15), *EXACT, "--set", "structure.frame=1")
    assert energies() == unbroken
    md_run(from_file("first.h5md"), *EXACT)
    assert energies() == unbroken


def test_ase_reads_the_last_step_with_its_columns():
    output = (
        'output={structure="a.xyz"; structure_columns=["force","energy","stress","coordination"];}'
    )
    md_run(
        from_file(DATA / "reference/trajectories/nve_isotopes_drifting.xyz", steps=7),
        "--set",
        output,
        *EXACT,
    )
    atoms = ase.io.read("a.xyz")
    potential, kinetic = energies()
    assert atoms.get_potential_energy() == potential
    assert atoms.arrays["site_energy"].sum() == pytest.approx(potential, abs=1e-9)
    assert atoms.get_kinetic_energy() == pytest.approx(kinetic, abs=1e-9)
    assert list(atoms.pbc) == [True, True, False]
    assert list(atoms.arrays["coordination"]) == [3] * len(atoms)
    assert atoms.get_forces().shape == (len(atoms), 3)
    with h5py.File("run.h5md") as file:
        stress = file["thermo/stress/value"][-1].ravel()
    np.testing.assert_allclose(atoms.arrays["site_stress"].mean(axis=0), stress, atol=1e-9)


AWKWARD = [
    "reference/forces/sheet_rotated.xyz",
    "reference/forces/nanotube.xyz",
    "reference/forces/bnc_hybrid.xyz",
    "reference/trajectories/nve_isotopes_drifting.xyz",
    "structures/c60_plain.xyz",
    "structures/diamond_primitive.xyz",
    "structures/graphene_hex.xyz",
    "structures/lmp_write_data.data",
]
ANY_OF_THEM = 'potential = { tersoff = "kinaci-2012"; };'


def write_last_step(source, name):
    config = from_file(DATA / source, ANY_OF_THEM, steps=2)
    md_run(config, *EXACT, "--set", f"output.structure={name}")
    return energies()


@pytest.mark.parametrize("name", ["a.xyz", "a.data"])
@pytest.mark.parametrize("source", AWKWARD)
def test_what_is_written_reads_back(source, name):
    written = write_last_step(source, name)
    md_run(from_file(name, ANY_OF_THEM), *EXACT)
    assert energies() == pytest.approx(written, abs=1e-8)
    atoms = ase.io.read(name, format="lammps-data" if name == "a.data" else "extxyz")
    assert atoms.get_kinetic_energy() == pytest.approx(written[1], rel=1e-6)


@pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")
@pytest.mark.parametrize("source", AWKWARD)
def test_lammps_finds_the_same_energy(source):
    potential, kinetic = write_last_step(source, "a.data")
    text = Path("a.data").read_text()
    elements = " ".join(re.findall(r"^\d+ \S+ # (\w+)$", text, flags=re.MULTILINE))
    script = f"""units metal
        {re.search("boundary . . .", text)[0]}
        read_data a.data
        pair_style tersoff
        pair_coeff * * "{DATA}/potentials/BNC_kinaci_2012.tersoff" {elements}
        run 0
        print "found $(pe:%.10f) $(ke:%.10f)"
    """
    log = subprocess.run(["lmp"], input=script, capture_output=True, text=True, check=True).stdout
    found = re.search(r"^found (\S+) (\S+)", log, flags=re.MULTILINE)
    assert float(found[1]) == pytest.approx(potential, abs=1e-6)
    assert float(found[2]) == pytest.approx(kinetic, abs=1e-4)
