"""Configs, structures and potentials: as people save them, and when they are wrong."""

import re
from pathlib import Path

import h5py
import pytest
from conftest import DATA, SHEET, energies, from_file, md_run, refusal, run

DIMER = "2\n\nC 0 0 0\nC 1.4 0 0\n"
CARBON = (DATA / "potentials/C_lindsay_broido_2010.tersoff").read_text()


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "blank lines": lambda text: text + "\n \n\n",
    "no last newline": lambda text: text.rstrip("\n"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_as_people_save_them(save):
    results = []
    for change in (str, save):
        folder = Path("été 2")
        folder.mkdir(exist_ok=True)
        tube = (DATA / "structures/tube_momenta.xyz").read_text()
        config = from_file("a.xyz", 'potential = { tersoff = "c.tersoff"; }; # end', steps=3)
        for name, text in (("a.xyz", tube), ("c.tersoff", CARBON), ("run.cfg", config)):
            (folder / name).write_bytes(change(text).encode())
        run("md-run", folder / "run.cfg")
        results.append(energies())
    assert results[0] == results[1]


def test_each_built_in_set_is_its_file():
    for name, file, structure in (
        ("lindsay-broido-2010", "C_lindsay_broido_2010", "diamond"),
        ("lindsay-broido-rescaled", "C_lindsay_broido_rescaled", "diamond"),
        ("kinaci-2012", "BNC_kinaci_2012", "bnc_hybrid"),
        ("erhart-albe-2005", "SiC_erhart_albe_2005", "silicon_carbide"),
        ("tersoff-1988", "Si_tersoff_1988", "silicon_lambda3"),
    ):
        config = from_file(DATA / f"reference/forces/{structure}.xyz")
        md_run(config, "--set", f"potential.tersoff={name}")
        with h5py.File("run.h5md") as output:
            text = output["parameters/potential"][()]
        assert text == (DATA / f"potentials/{file}.tersoff").read_bytes()


def test_set_changes_one_element_of_a_list():
    md_run(SHEET, "--set", "structure.cells.[0]=2", "--set", "stages[0].name=2nd try")
    with h5py.File("run.h5md") as file:
        assert b"cells = [2, 3]" in file["parameters/config"][()]
        assert b'name = "2nd try"' in file["parameters/config"][()]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "temperature",
            "temprature",
            "run.cfg:2: velocities.temprature: .*nearest is 'temperature'",
        ),
        ("steps = 25", "steps = 25; seed = 2", r"run.cfg:3: stages.\[0\].seed: .*the top level"),
        ("steps = 25", "steps = 2.5", r"run.cfg:3: stages.\[0\].steps: must be a whole number"),
        ("steps = 25", "steps = -1", "steps: must be at least 0"),
        ("steps = 25", "steps = 5000000000", "run.cfg:3: steps: libconfig would wrap"),
        ("steps = 25", "steps = 010", "octal"),
        ("steps = 25", "steps = 1; timestep = 0", "timestep: must be positive"),
        ("steps = 25", "steps = 1; timestep = 0,5", "decimal point"),
        ("steps = 25", "steps = 1; timestep = 1 fs", "run.cfg:3: timestep: stray word 'fs'"),
        ("steps = 25", "steps = 1; timestep = 1e999", "over the limit"),
        ("steps = 25", 'steps = 1; ensemble = "nvx"', 'ensemble: must be "nve"'),
        ("steps = 25;", "", r"run.cfg:3: stages.\[0\]: a stage needs 'steps'"),
        ("600", "", "run.cfg:2: temperature: has no value"),
        ("600", '"hot"', "temperature: must be a number"),
        ('"graphene"', "graphene", "double quotes"),
        ('"graphene"', "“graphene”", "not ASCII"),
        ("[5, 3]", "[5]", "structure.cells: must be 2 values"),
        ("[5, 3]", "[5, 0]", "structure.cells: must be at least 1"),
        ("[5, 3]", "[100000, 100000]", "atoms are over the limit"),
        ("cells = [5, 3];", "", "needs 'cells'"),
        ("cells", 'file = "a.xyz"; cells', "not both"),
        ("cells", "frame = 1; cells", "structure.frame: applies to structure.file"),
        ("cells", "volume = 9; cells", "structure.volume: applies only"),
        ("output", "/* output", "run.cfg:4: this /\\* comment is never closed"),
        ("output", '@include "."\noutput', "Is a directory"),
        ("output", '@include "run.cfg"\noutput', "over the limit of 8 levels"),
        ("output", 'potential = { tersoff = "lindsay"; }; output', "lindsay-broido-2010"),
        ("thermo_every = 5", 'fields = ["speed"]', 'output.fields: must be "position"'),
        ("thermo_every = 5", 'file = "none/a.h5md"', "output.file: .*No such file"),
        ("thermo_every = 5", 'file = "run.cfg"', "is an input of this run"),
        (SHEET, "", "run.cfg: structure: needs either"),
    ],
)
def test_bad_configs(old, new, expected):
    assert re.search(expected, refusal(SHEET.replace(old, new)))


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("timestpe=1", "command line: timestpe: .*'timestep'"),
        ("stages.[1].steps=1", r"from \[0\] to \[0\]"),
        ("timestep=0,5", "decimal point"),
        ("timestep", "key=value"),
        ("engine.kernel=round", 'must be "flat" or "dynamic"'),
    ],
)
def test_bad_overrides(assignment, expected):
    assert re.search(expected, refusal(SHEET, "--set", assignment))


def test_utf16_is_named():
    assert "UTF-16" in refusal(SHEET.encode("utf-16"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "1.4 0 0",
            "0.1 0 0",
            "run.cfg:1: structure.file: a.xyz:4: atom 1 overlaps atom 0 of line 3",
        ),
        ("2\n\n", '2\nLattice="1.5 0 0 0 9 0 0 0 9"\n', "overlaps a periodic image of atom 0"),
        ("C 1.4", "Si 1.4", "no parameters for Si"),
        ("C 1.4", "Xx 1.4", "a.xyz:4: 'Xx' is not a chemical element"),
        ("1.4", "1,4", "a.xyz:4: .*decimal point"),
        ("1.4", "nan", "a.xyz:4: the coordinate nan"),
        ("1.4 0 0", "1.4 0", "a.xyz:4: the line ends before its 'pos'"),
        ("2\n", "3\n", "ends after 2 of the frame's 3 atoms"),
        ("2\n", "1\n", "a.xyz:4: .*count too low"),
        ("2\n", "99999999999\n", "over the limit"),
        ("2\n\n", '2\npbc="T F F"\n', "axis a is periodic, but its cell vector is zero"),
        ("2\n\n", '2\nLattice="5 0 0 5 0 0 0 0 5"\n', "parallel"),
        ("2\n\n", '2\nLattice="5 0 0"\n', "a.xyz:2: Lattice: needs 9 values"),
        (DIMER, "1\nProperties=species:S:1:pos:R:3:mass:R:1\nC 0 0 0 0\n", "mass must be positive"),
        (
            DIMER,
            "1\nProperties=species:S:1:pos:R:3:velo:R:3\nC 0 0 0 1 1 1\n",
            "unit .* is unknown",
        ),
        (DIMER, "1\nProperties=species:S:1:pos:R:3:move_mask:L:3\nC 0 0 0 F T F\n", "move_mask"),
        (DIMER, "", "a.xyz is empty"),
    ],
)
def test_bad_structures(old, new, expected):
    Path("a.xyz").write_text(DIMER.replace(old, new))
    assert re.search(expected, refusal(from_file("a.xyz")))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (" 1393.6", "", "c.tersoff:3: an entry is 3 elements and 14 numbers"),
        ("C C C 3.0", "C C C 2.0", "c.tersoff:3: m must be 1 or 3"),
        ("430.00", "-430.00", "B must be finite and at least 0"),
        ("430.00", "430,00", "B: '430,00' is not a number"),
        ("C C C", "C C N", "no entry for C C C"),
        (CARBON, CARBON * 2, "c.tersoff:6: a second entry"),
    ],
)
def test_bad_potentials(old, new, expected):
    Path("c.tersoff").write_text(CARBON.replace(old, new))
    assert expected in refusal(SHEET, "--set", "potential.tersoff=c.tersoff")
