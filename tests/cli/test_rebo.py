"""REBO and AIREBO as a config gives them: the builders, the keys and LAMMPS's parameter files."""

import re
from pathlib import Path

import ase.build
import h5py
import pytest
from conftest import DATA, DOUBLE, energies, from_file, md_run, refusal, series, sheet

LAMMPS = Path("/usr/share/lammps/potentials")
REFERENCE = ("--backend", "reference", *DOUBLE)
HYDROCARBON = DATA / "forces/hydrocarbon.xyz"
SETS = {
    "rebo": 'rebo = "brenner-2002";',
    "airebo": 'airebo = "stuart-2000";',
    "airebo-m": 'airebo = "oconnor-2015";',
}


def config(keys, structure=HYDROCARBON, steps=0):
    return from_file(structure, f"potential = {{ {keys} }};", steps)


def energy(keys, structure=HYDROCARBON):
    assert md_run(config(keys, structure), *REFERENCE, "--overwrite").stderr == ""
    return energies()[0]


def stock(variant="airebo"):
    path = LAMMPS / f"CH.{variant}"
    if not path.exists():
        pytest.skip("LAMMPS's potential files are not installed")
    return path.read_text()


def edited(text, name, value):
    """The text with another value on the line that has this label, and that line's number."""
    found = re.search(rf"(?m)^\S+(?=\s+{name}\b)", text)
    before = text[: found.start()]
    return before + value + text[found.end() :], before.count("\n") + 1


def saved(text, key="airebo"):
    Path("CH.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return f'{key} = "CH.txt";'


def made_up(variant="AIREBO"):
    """A well-formed file, with round constants and with tables of zeros."""

    def rows(**values):
        return [f"{value} {name}_{p}" for name, value in values.items() for p in ("CC", "CH", "HH")]

    lines = ["# for tests", f"# {variant} made up", *rows(rcmin=1.7, rcmax=2, rcmaxp=2)]
    lines += ["0.1 smin", "2 Nmin", "3 Nmax", "3.2 NCmin", "3.7 NCmax"]
    lines += rows(Q=0.5, alpha=4, A=1000) + ["100", "0", "0"] * 3 + ["2"] * 9
    lines += rows(rho=1, rcLJmin=3, rcLJmax=4, bLJmin=0.7, bLJmax=0.8, epsilon=0.002, sigma=3)
    lines += rows(epsilonT=0.2)
    lines += rows(epsilonM=0.002, alphaM=2, reqM=3) if variant == "AIREBO-M" else []
    lines += ["5 count", "-1 first", "-0.7 second", "-0.5 third", "-0.3 fourth", "1 last"]
    lines += ["0"] * 48 + ["4", "-1", "-0.8", "-0.5", "1"] + ["0"] * 18
    lines += ["4 pCC", "0", "4 top", "0", "4", *["0"] * 256] * 2
    lines += [*"6040409", *["0"] * 9216] * 4
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("variant", "bond", "per_atom"),
    [("rebo", 1.420390, -7.3949973), ("airebo", 1.396751, -7.4265838)],
)
def test_a_sheet_is_built_with_the_relaxed_bond(variant, bond, per_atom):
    md_run(sheet([5, 3], "{ steps = 0; }") + f"potential = {{ {SETS[variant]} }};", *REFERENCE)
    with h5py.File("run.h5md") as file:
        height = file["particles/trajectory/box/edges/value"][0, 1, 1]
    assert height / 9 == pytest.approx(bond, abs=5e-7)
    assert energies()[0] / 60 == pytest.approx(per_atom, abs=5e-8)


@pytest.mark.parametrize("chirality", [[3, 0], [4, 2], [30, 30]])
@pytest.mark.parametrize("variant", ["rebo", "airebo"])
def test_a_tube_is_built_relaxed(variant, chirality):
    md_run(
        f'structure = {{ lattice = "graphene"; shape = "tube"; chirality = {chirality};'
        f"length = 5; }}; potential = {{ {SETS[variant]} }}; stages = ( {{ steps = 0; }} );"
        'output = { trajectory_every = 1; fields = ["force"]; };',
        *REFERENCE,
    )
    with h5py.File("run.h5md") as file:
        forces = file["particles/trajectory/force/value"][0]
    assert abs(forces).max() < 1e-5
    assert abs(series("virial")).max() / len(forces) < 1e-6


def dimer(distance, element="C"):
    Path("dimer.xyz").write_text(f"2\n\nC 0 0 0\n{element} {distance} 0 0\n")
    return "dimer.xyz"


def test_an_inner_cutoff_of_two_makes_a_step():
    keys = SETS["rebo"] + "inner_cutoff = 2.0;"
    assert energy(keys, dimer(2 - 1e-9)) == pytest.approx(-2.96, abs=0.005)
    assert energy(keys, dimer(2)) == 0


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (SETS["rebo"] + SETS["airebo"], "one bonded potential, and potential.rebo is given too"),
        (SETS["rebo"] + 'tersoff = "kinaci-2012";', "potential.tersoff is given too"),
        (SETS["airebo"] + 'labels = ["C(1)"];', "potential.labels chooses"),
        (SETS["airebo"] + "inner_cutoff = 2.01;", "from 1.7 to 2"),
        (SETS["rebo"] + "inner_cutoff = 1.6;", "from 1.7 to 2"),
        ('rebo = "stuart-2000";', '"brenner-2002"'),
    ],
)
def test_bad_keys_are_refused(keys, words):
    assert words in refusal(config(keys))


def test_another_element_needs_a_pair_force():
    assert "no parameters for N" in refusal(config(SETS["airebo"], dimer(1.5, "N")))
    pair = 'pairs = ( { elements = ["C", "N"]; zbl = { inner = 0.5; outer = 1; }; } );'
    assert energy(SETS["airebo"] + pair, "dimer.xyz") == 0


def test_a_hydrogen_molecule_may_lie_across_the_boundary():
    atoms = ase.build.graphene(size=(4, 4, 1), vacuum=10)
    atoms += ase.Atoms("H2", [[0.37, 0.5, 14], [atoms.cell[0, 0] - 0.37, 0.5, 14]])
    atoms.write("a.xyz")
    assert md_run(config(SETS["airebo"], "a.xyz"), *REFERENCE).stderr == ""


@pytest.mark.parametrize("variant", SETS)
def test_the_stock_files_are_the_built_in_sets(variant):
    text = stock(variant)
    assert energy(saved(text, variant.removesuffix("-m"))) == energy(SETS[variant])


@pytest.mark.parametrize("value", ["2.0", "1.92", "2", "2.0 # was 1.7", "2.0#1.7", "#1.7\n  2.0d0"])
def test_the_usual_edit_of_the_cutoff_is_inner_cutoff(value):
    text, _ = edited(stock(), "rcmin_CC", value)
    inner = 1.92 if value == "1.92" else 2.0
    assert energy(saved(text)) == energy(SETS["airebo"] + f"inner_cutoff = {inner};")


def test_a_file_may_be_saved_by_windows_and_annotated():
    text = "\ufeff# my copy\n" + stock().replace("\n", "\r\n").rstrip()
    assert energy(saved(text)) == energy(SETS["airebo"])


def test_the_output_keeps_the_part_of_the_file_that_has_an_effect():
    energy(saved(stock()))
    with h5py.File("run.h5md") as file:
        kept = file["parameters/potential"][()].decode()
    assert kept.strip() == stock().split("# pCC")[0].strip()


def test_an_edit_of_the_spline_tables_gets_a_warning_and_has_no_effect():
    expected = energy(SETS["airebo"])
    keys = saved(stock().replace("-0.0986400000", "-0.2", 1))
    assert "CH.txt: the spline tables" in md_run(config(keys), *REFERENCE).stderr
    assert energies()[0] == expected


def test_a_resume_needs_the_same_constants():
    keys = saved(made_up())
    md_run(config(keys, dimer(1.5), 2), *REFERENCE)
    saved(edited(made_up(), "rcmin_CC", "1.9")[0])
    longer = config(keys, "dimer.xyz", 4)
    assert "is not as it was" in md_run(longer, *REFERENCE, "--resume", status=2).stderr
    saved(made_up() + "# a remark\n")
    md_run(longer, *REFERENCE, "--resume")


@pytest.mark.parametrize(
    ("variant", "given", "right"),
    [
        ("REBO2", "airebo", "rebo"),
        ("AIREBO", "rebo", "airebo"),
        ("AIREBO-M", "rebo", "airebo"),
        ("REBO2", "tersoff", "rebo"),
        ("AIREBO", "tersoff", "airebo"),
    ],
)
def test_a_file_of_another_variant_names_its_key(variant, given, right):
    message = refusal(config(saved(made_up(variant), given)))
    assert f"CH.txt:2: the file is for {variant}: give it as potential.{right}" in message


def test_a_file_of_another_kind_is_named():
    tersoff = (DATA / "potentials/SiC_erhart_albe_2005.tersoff").read_text()
    assert "give it as potential.tersoff" in refusal(config(saved(tersoff)))
    assert "NEP" in refusal(config(saved("nep4 1 C\ncutoff 7 4\n")))
    assert "must name the variant" in refusal(config(saved(made_up("Brenner"))))
    assert "CH.txt:1: the file is empty" in refusal(config(saved("")))
    assert "metal units" in refusal(config(saved(made_up().replace("for tests", "UNITS: real"))))


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("rcmin_CC", "1,92", "decimal point"),
        ("rcmin_CC", "2.1", "must not exceed rcmax_CC"),
        ("rcmin_CH", "0", "from 0.5 to 12"),
        ("rcmax_HH", "12.5", "from 0.5 to 12"),
        ("A_CC", "nan", "A_CC must be finite"),
        ("A_CH", "1e999", "A_CH must be finite"),
        ("alpha_HH", "-1", "at least 0"),
        ("Nmin", "3", "must be below Nmax"),
        ("NCmin", "4", "must be below NCmax"),
        ("rcLJmin_CH", "4", "must be below rcLJmax_CH"),
        ("bLJmin_CC", "0.9", "must be below bLJmax_CC"),
        ("sigma_CC", "10.1", "from 0.5 to 10"),
        ("epsilon_HH", "-0.1", "at least 0"),
        ("alphaM_CC", "0", "above 0"),
        ("count", "6", "must be 5"),
        ("first", "-0.9", "must be -1"),
        ("third", "-0.8", "must rise"),
        ("last", "0.9", "must be 1"),
        ("top", "5", "an upper limit of pCC must be 4"),
    ],
)
def test_a_bad_number_is_refused_with_its_line(name, value, words):
    text, line = edited(made_up("AIREBO-M"), name, value)
    message = refusal(config(saved(text)))
    assert f"CH.txt:{line}: " in message
    assert words in message


@pytest.mark.parametrize("value", ["#", "1.7\n2.0"])
def test_a_missing_or_added_line_is_refused(value):
    text, _ = edited(made_up(), "rcmin_CC", value)
    assert "missing, or one too many" in refusal(config(saved(text)))


@pytest.mark.parametrize(("kept", "lacking"), [(3, "rcmin_CH"), (-1, "a coefficient of Tij")])
def test_a_short_file_is_refused(kept, lacking):
    lines = made_up().splitlines(keepends=True)[:kept]
    message = refusal(config(saved("".join(lines))))
    assert f"CH.txt:{len(lines)}: the file ends too soon: it lacks {lacking}" in message


def test_a_comment_that_is_not_utf8_is_refused():
    text = made_up().replace("smin", "\xc5ngstr\xf6m").encode("latin-1")
    assert "CH.txt:12: the byte 0xC5" in refusal(config(saved(text)))
