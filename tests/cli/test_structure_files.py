"""Each part of a structure file is read rightly, or named in a message."""

import re
import shutil
import subprocess
from pathlib import Path

import ase.build
import ase.io
import h5py
import numpy as np
import pytest
from ase.constraints import FixAtoms
from conftest import DATA, DOUBLE, energies, from_file, md_run, refusal, series

BN = 'potential = { tersoff = "kinaci-2012"; };'
OPEN_Z = "structure.periodic=[true,true,false]"
CARBON = 'structure.elements=["C"]'
B_AND_N = 'structure.elements=["B","N"]'
needs_lammps = pytest.mark.skipif(not shutil.which("lmp"), reason="LAMMPS is not installed")


def sample(name):
    return (DATA / "faults" / name).read_text(encoding="utf-8")


def flags(settings):
    return [f"--set={setting}" for setting in settings]


def read(text, *settings, extra=BN):
    """The first frame, and what md-run said. The file has no extension to go by."""
    Path("in").write_text(text, encoding="utf-8")
    said = md_run(from_file("in", extra), *DOUBLE, "--overwrite", *flags(settings)).stderr
    with h5py.File("run.h5md") as file:
        group = file["particles/trajectory"]
        frame = {name: group[f"{name}/value"][0] for name in ("position", "velocity", "box/edges")}
        frame |= {name: group[name][:] for name in ("species", "mass", "layer")}
        frame["periodic"] = group["box"].attrs["boundary"] == "periodic"
    return frame, said


def read_quietly(text, *settings, extra=BN):
    frame, said = read(text, *settings, extra=extra)
    assert "does not use" not in said
    return frame


def assert_alike(frame, expected, tolerance=1e-12):
    for name, values in expected.items():
        np.testing.assert_allclose(frame[name], values, atol=tolerance, rtol=0, err_msg=name)


def frame_of(atoms):
    return {
        "position": atoms.positions,
        "velocity": atoms.get_velocities() * ase.units.fs,
        "box/edges": atoms.cell[:],
        "species": atoms.numbers,
        "periodic": atoms.pbc,
    }


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def warm_boron_nitride():
    atoms = ase.build.sort(ase.build.graphene("BN", a=2.5, size=(3, 2, 1), vacuum=8))
    atoms.pbc = True
    atoms.rattle(0.03)
    atoms.set_velocities(np.random.default_rng(1).normal(0, 0.05, (len(atoms), 3)))
    return atoms


@pytest.mark.parametrize(
    ("name", "settings", "potential"),
    [
        ("six-columns.data", [OPEN_Z], -125.24706),
        ("POSCAR", [], -62.70574),
        ("CONTCAR", ["potential.tersoff=kinaci-2012"], -59.75924),
        ("sheet.dump", [CARBON], -126.33733),
        ("type-numbers.xyz", [CARBON], -105.48101),
        ("fortran.xyz", [], -62.42701),
    ],
)
def test_the_energies_of_lammps(name, settings, potential):
    read_quietly(sample(name), *settings, extra="")
    assert energies()[0] == pytest.approx(potential, abs=1e-5)


@pytest.mark.parametrize("tag", ["units = real", "UNITS: Real", "(real units)", "\n# units real"])
def test_a_title_gives_the_units(tag):
    read_quietly(changed(sample("real-units.data"), "units = real", tag), OPEN_Z)
    assert energies()[1] == pytest.approx(0.49626, abs=1e-5)
    assert series("temperature")[0] == pytest.approx(255.95, abs=0.01)


@pytest.mark.parametrize("title", ["Si unit cell", "4 units Si nano ribbon", "units: angstrom"])
def test_other_titles_leave_metal_units(title):
    read_quietly(re.sub(".*", title, sample("real-units.data"), count=1), OPEN_Z)
    assert energies()[1] == pytest.approx(0.49626e-6, rel=1e-4)


def lammps(script):
    return subprocess.run(["lmp"], input=script, capture_output=True, text=True, check=True).stdout


@needs_lammps
def test_each_unit_style_has_the_temperature_that_lammps_drew():
    angstrom_and_amu = {
        "real": (1, 1),
        "si": (1e-10, 1.66053907e-27),
        "cgs": (1e-8, 1.66053907e-24),
        "electron": (1.88972612, 1),
        "micro": (1e-4, 1.66053907e-12),
        "nano": (0.1, 1.66053907e-6),
    }
    lammps(
        "".join(
            f"""clear\nunits {style}\nlattice diamond {3.57 * length}\nregion all block 0 1 0 1 0 1
            create_box 1 all\ncreate_atoms 1 box\nmass 1 {12.011 * mass}\nvelocity all create 300 1
            write_dump all custom {style} mass xs ys zs vx vy vz modify units yes format float %.12g
            """
            for style, (length, mass) in angstrom_and_amu.items()
        )
    )
    for style in angstrom_and_amu:
        frame = read_quietly(Path(style).read_text())
        assert_alike(frame, {"box/edges": 3.57 * np.eye(3), "mass": 12.011, "species": 6}, 1e-6)
        assert series("temperature")[0] == pytest.approx(300, rel=1e-5), style


@needs_lammps
def test_each_kind_of_dump_is_the_data_file_of_that_step():
    kinds = ["x y z ix iy iz", "xs ys zs ix iy iz", "zu yu xu", "xsu ysu zsu", "x y z xu yu zu"]
    dumps = "\n".join(
        f"dump {k} all custom 40 {k}.dump vx vy vz {kind} type mol id fx c_e\n"
        f"dump_modify {k} format float %.15g time yes"
        for k, kind in enumerate(kinds)
    )
    lammps(
        f"""units metal\natom_style molecular\nboundary p p p
        region all prism -2 7 1 9 -4 6 -3 2 1.5\ncreate_box 2 all\nmass 1 10.81\nmass 2 14.007
        create_atoms 2 single 0 3 0\ncreate_atoms 1 single 3 6 2\ncreate_atoms 1 single 2 4 -3
        set type 1 mol 4\nset type 2 mol 9\nvelocity all create 1e8 1\npair_style zero 1
        pair_coeff * *\natom_modify sort 1 1\nneigh_modify delay 0\ncompute e all ke/atom
        fix 1 all nve\n{dumps}\nrun 40\nwrite_data last.data nocoeff"""
    )
    last = Path("last.data").read_text()
    expected = read_quietly(last)
    assert np.abs(expected["position"]).max() > 20
    assert_alike(read_quietly(changed(last, "# molecular", "")), expected)
    for k in range(len(kinds)):
        assert_alike(read_quietly(Path(f"{k}.dump").read_text(), B_AND_N), expected, 1e-9)
    first = read_quietly(Path("1.dump").read_text(), B_AND_N, "structure.frame=0")
    assert_alike(first, {"position": [[0, 3, 0], [3, 6, 2], [2, 4, -3]], "layer": [9, 4, 4]})


DUMP = """\
ITEM: TIMESTEP
0
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS abc origin pp pp fs
6 1 0 -1
-1 6 0 -2
0 0 9 -3
ITEM: ATOMS id element xs ys zs
5 N 0.5 0.5 0.5
2 B 0.25 0.5 0.5
"""


def test_a_dump_of_a_general_box_with_names():
    expected = {"position": [[0, 1.25, 1.5], [1.5, 1.5, 1.5]], "species": [5, 7]}
    assert_alike(read_quietly(DUMP), expected | {"periodic": [True, True, False]})


def test_any_column_of_a_dump_chooses_a_group():
    text = changed(changed(DUMP, "zs", "zs i_held"), "0.5\n", "0.5 0\n").replace("0\n2 B", "3\n2 B")
    Path("in").write_text(text)
    held = 'groups = ({ name = "held"; column = "i_held"; value = 3; });'
    stage = 'stages=({ steps = 5; groups = ({ name = "held"; fixed = true; }); })'
    said = md_run(from_file("in", BN + held), "--set", stage).stderr
    assert "does not use" not in said
    assert moved_atoms() == [0]


def moved_atoms():
    with h5py.File("run.h5md") as file:
        positions = file["particles/trajectory/position/value"][:]
    return np.flatnonzero((positions[0] != positions[-1]).any(axis=1)).tolist()


DIMER = """\
title

2 atoms
2 atom types
0 9 xlo xhi
0 9 ylo yhi
0 9 zlo zhi

Masses

1 10.81
2 14.007

Atoms

1 1 1 1 1
2 2 2.4 1 1
"""


@pytest.mark.parametrize(
    ("style", "first", "second", "layers"),
    [
        ("", "1 1 0 1 1 1", "2 2 0 2.4 1 1", [0, 0]),
        ("", "1 1 1 1 1 1 0 0 0", "2 2 -1 2.4 1 1 0 0 0", [0, 0]),
        ("", "1 2 1 1 1 1", "2 7 2 2.4 1 1", [2, 7]),
        ("", "1 0 1 1 1 1", "2 0 2 2.4 1 1", [0, 0]),
        ("", "0 1 1 1 1", "0 2 2.4 1 1", [0, 0]),
        ("# charge/kk", "1 1 2 1 1 1", "2 2 1 2.4 1 1", [0, 0]),
        ("# dipole", "1 1 0 1 1 1 1 1 1", "2 2 0 2.4 1 1 1 1 1", [0, 0]),
        ("# spin", "1 1 1 1 1 0 0 1 2", "2 2 -6.6 1 1 0 0 1 2 1 0 0", [0, 0]),
        ("# template", "1 1 3 1 1 1 1 1", "2 2 3 1 2 2.4 1 1", [3, 3]),
    ],
)
def test_atom_styles(style, first, second, layers):
    text = DIMER[: DIMER.index("Atoms")] + f"Atoms {style}\n\n{first}\n{second}\n"
    expected = {"position": [[1, 1, 1], [2.4, 1, 1]], "species": [5, 7], "layer": layers}
    assert_alike(read_quietly(text), expected)


@pytest.mark.parametrize("tilts", ["XY XZ YZ", "xy\u00a0xz yz", "xy  xz\tyz # tilts"])
def test_header_lines_and_sections_in_any_case(tilts):
    text = changed(changed(sample("unknown-header.data"), "XY XZ YZ", tilts), "Velo", "velo")
    Path("ase.data").write_text(sample("unknown-header.data").replace("XY XZ YZ", "xy xz yz"))
    expected = frame_of(ase.io.read("ase.data", format="lammps-data"))
    assert expected["box/edges"][1, 0] == -2.49
    assert_alike(read_quietly(text), expected, 1e-9)


@pytest.mark.parametrize("direct", [False, True])
def test_a_poscar_is_what_ase_wrote(direct):
    atoms = warm_boron_nitride()
    atoms.set_constraint(FixAtoms([0, 7]))
    atoms.set_velocities(atoms.get_velocities())
    atoms.write("POSCAR", direct=direct)
    assert_alike(read_quietly(Path("POSCAR").read_text()), frame_of(atoms), 1e-9)
    md_run(from_file("POSCAR", BN, steps=5), "--overwrite")
    assert moved_atoms() == [k for k in range(12) if k not in (0, 7)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n1.0\n", "\n1.05 ! scale\n"),
        ("\n1.0\n", "\n-470\n"),
        ("\n1.0\n", "\n1.02 0.99 0.7\n"),
        ("B N\n", "B_h/8f3a N_s\n"),
        ("Cartesian", "kartesisch"),
        ("0.0000E+00\n", "0.2500E-02\n"),
    ],
)
def test_a_contcar_is_what_ase_reads(old, new):
    text = changed(sample("CONTCAR"), old, new)
    Path("CONTCAR").write_text(text)
    text += "\n1\n1.0\n0 0 0 0\n"  # the state of VASP's integrator
    assert_alike(read_quietly(text), frame_of(ase.io.read("CONTCAR")), 1e-9)


def test_vasp_4_takes_the_elements_from_the_title_or_the_config():
    text, species = changed(sample("CONTCAR"), "B N\n", ""), {"species": 4 * [5] + 4 * [7]}
    assert_alike(read_quietly(text, B_AND_N), species)
    assert_alike(read_quietly(changed(text, "relaxed", "B N")), species)


XYZ = """\
2
Lattice="9 0 0 0 9 0 0 0 9" Properties=species:S:1:pos:R:3 pbc="T T F"
B 1 1 1
N 2.4 1 1
"""


@pytest.mark.parametrize(
    ("column", "prefix"), [("species:S", ""), ("species:S", "Type_"), ("type:I", "")]
)
def test_type_numbers_in_xyz(column, prefix):
    text = (
        XYZ.replace("species:S", column).replace("B ", f"{prefix}2 ").replace("N ", f"{prefix}1 ")
    )
    assert_alike(read_quietly(text, B_AND_N), {"species": [7, 5], "mass": [14.007, 10.81]})


def test_atomic_numbers_are_not_types():
    assert_alike(read_quietly(XYZ.replace("B ", "5 ").replace("N ", "7 ")), {"species": [5, 7]})


@pytest.mark.parametrize(
    "comment", ["name=", "name= label=", "name =  ", 'name=""', "Bob's sheet", 'comment="pbc=T"']
)
def test_what_stands_before_a_key_does_not_hide_it(comment):
    text = changed(sample("empty-value.xyz"), "name=", comment)
    assert_alike(read_quietly(text), {"periodic": [True, True, False]})


@pytest.mark.parametrize("blank", ["\u00a0", "\u2009", "\u3000"])
def test_wide_blanks_separate_keys(blank):
    Path("ase.xyz").write_text(changed(sample("no-break-space.xyz"), "\u00a0", " "))
    frame = read_quietly(sample("no-break-space.xyz").replace("\u00a0", blank))
    assert_alike(frame, frame_of(ase.io.read("ase.xyz")), 1e-9)


def test_a_comment_that_counts_atoms_is_no_data_file():
    assert_alike(read_quietly(2 * "2\n2 atoms\nB 0 0 0\nN 1.4 0 0\n"), {"species": [5, 7]})


def test_opening_the_boundary_that_a_sheet_lies_across_is_warned_of():
    atoms = warm_boron_nitride()
    atoms.write("POSCAR")
    assert "lie on both sides" not in read(Path("POSCAR").read_text(), OPEN_Z)[1]
    atoms.translate([0, 0, -8])
    atoms.wrap()
    atoms.write("POSCAR")
    assert "lie on both sides" not in read(Path("POSCAR").read_text())[1]
    assert (
        "opens axis c, but atoms lie on both sides" in read(Path("POSCAR").read_text(), OPEN_Z)[1]
    )


def test_one_pbc_value_is_for_all_axes():
    assert_alike(read_quietly(changed(XYZ, '"T T F"', "F")), {"periodic": False})


def with_columns(names, values):
    return changed(XYZ, "pos:R:3", f"pos:R:3:{names}").replace(" 1 1\n", f" 1 1 {values}\n")


CONTCAR = sample("CONTCAR")
LATTICE_VELOCITIES = "Lattice velocities and vectors\n1\n" + 6 * "1 0 0\n"
LEFT_OUT = {
    "the key 'cell'": changed(XYZ, "pbc", 'energy=1 cell="1 2 3" pbc'),
    "what the comment line says with 'Lattice:'": "1\nLattice: 9 0 0 0 9 0 0 0 9\nC 0 0 0\n",
    "the columns after z": "1\n\nC 0 0 0 1 1 1\n",
    "the column 'vx'": with_columns("forces:R:3:vx:R:1", "0 0 0 1"),
    "the second column 'pos'": with_columns("pos:R:3", "0 0 0"),
    "the column 'Z', which disagrees": with_columns("Z:I:1", "6"),
    "the column 'masses', which disagrees": with_columns("mass:R:1:masses:R:1", "12 13"),
    "the column 'momenta', which disagrees": with_columns("vel:R:3:momenta:R:3", "0 0 0 1 0 0"),
    "the units 'nm'": changed(DIMER, "title", "units = nm"),
    "the section 'BondBond13 Coeffs'": DIMER + "\nBondBond13 Coeffs\n\n1 0 1 1\n",
    "the column 'omegax'": changed(DUMP, "zs", "zs omegax").replace("0.5\n", "0.5 1\n"),
    "the lattice velocities": changed(CONTCAR, "T\n\n", f"T\n{LATTICE_VELOCITIES}\n"),
    "the flags T and F": changed(CONTCAR, "Selective dynamics\n", "").replace("T T T", "F F F"),
}


@pytest.mark.parametrize("named", LEFT_OUT)
def test_what_is_left_out_is_named(named):
    assert f"in: md-run does not use {named}" in read(LEFT_OUT[named])[1]


REFUSED = {
    "in:2: the unit of the 'velocity' column": sample("velocity-column.xyz"),
    "in:2: the 'vel' column must hold three": with_columns("vel:R:1", "1"),
    "in:2: the key pbc is a part of": changed(XYZ, "pbc", 'name="open pbc'),
    "in:2: the key Lattice is a part of": changed(XYZ, "Lattice", "step=1,Lattice"),
    "in:2: the key pbc has two": changed(XYZ, "pbc", 'pbc="T T T" pbc'),
    "in:3: the file does not show the element of type 1": sample("type-numbers.xyz"),
    "in:26: LAMMPS has no section 'Velocity'": sample("unknown-section.data"),
    "in:19: 'Isotopes' is not a section": DIMER + "\nIsotopes\n\n1 11\n2 15\n",
    "in:8: '1 0 0 xy yz xz' is not a header": changed(DIMER, "zhi\n", "zhi\n1 0 0 xy yz xz\n"),
    "in:7: '0 9 zlo zhi 1 0 0 xy xz yz' has": changed(DIMER, "zhi", "zhi 1 0 0 xy xz yz"),
    "in:8: the box is given both": changed(DIMER, "zhi\n", "zhi\n9 0 0 avec\n"),
    "in:20: the header line '1 0 0 xy xz yz'": DIMER + "Bonds\n1 1 1 2\n1 0 0 xy xz yz\n",
    "in:1: the units 'lj'": changed(DIMER, "title", "units = lj"),
    "in:14: the file names both real and metal": "real units"
    + changed(DIMER, "Atoms", "Atoms # atomic , units metal")[5:],
    "atom style 'sphere'": changed(DIMER, "Atoms", "Atoms # sphere"),
    "the columns fit two": DIMER.replace("1 1 1 1 1", "1 1 2 1 1 1").replace("2 2 2", "2 1 1 2"),
    "the file does not show the element of type 1: name": sample("sheet.dump"),
    "ends within frame 1: choose an earlier": DUMP + DUMP[:-17],
    "in:3: 'ITEM: NUMBER OF ENTRIES'": changed(DUMP, "OF ATOMS", "OF ENTRIES"),
    "in:9: the positions need": changed(DUMP, "zs", "z"),
    "in:9: the velocities need": changed(DUMP, "zs", "zs vx"),
    "in:11: two atoms have the id 2": changed(DUMP, "5 N", "2 N"),
    "in:10: Selective dynamics fixes the atom along some": changed(CONTCAR, "T T T", "T T F"),
    "in:6: the file does not show the element": changed(CONTCAR, "B N\n", ""),
    "in:7: the line counts 2 species": changed(CONTCAR, "B N\n", "B\n"),
    "in:17: the file has more positions": changed(CONTCAR, "4 4", "4 3"),
    "in:9: 'Bohr' must be Direct or Cartesian": changed(CONTCAR, "Cartesian", "Bohr"),
    "in:19: Direct velocities": changed(CONTCAR, "T\n\n  0.0", "T\nDirect\n  0.1"),
    "ends before it has given every atom's velocity": CONTCAR[: CONTCAR.rindex("\n  0")],
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_refused(message):
    Path("in").write_text(REFUSED[message])
    assert message in refusal(from_file("in", BN))
