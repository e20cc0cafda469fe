"""NEP as a config gives it: GPUMD's kinds of file, bad files, and what the builders do with it."""

import json
from pathlib import Path

import ase.build
import ase.stress
import h5py
import numpy as np
import pytest
from conftest import DATA, DOUBLE, energies, from_file, long_run, md_run, refusal, results, sheet
from nep_models import ANSWERS, MODELS, Model, structure, text_of
from resuming import BACKEND, ENGINE

MADE = DATA / "reference/nep"
KJ_PER_MOL = 96.48533212331002  # in one eV
FIELDS = 'output = { trajectory_every = 1; fields = ["force", "energy", "virial"]; };'


def save(atoms):
    """With every digit, which ASE's own writer does not keep."""
    lattice = " ".join(map(str, atoms.cell.array.ravel()))
    pbc = " ".join("FT"[int(p)] for p in atoms.pbc)
    lines = [str(len(atoms)), f'Lattice="{lattice}" pbc="{pbc}"']
    lines += [" ".join([atom.symbol, *map(str, atom.position)]) for atom in atoms]
    Path("in.xyz").write_text("\n".join(lines) + "\n")


def config(model, atoms=None, keys=""):
    Path("nep.txt").write_bytes(model if isinstance(model, bytes) else model.encode())
    save(structure() if atoms is None else atoms)
    return from_file("in.xyz", f'potential = {{ nep = "nep.txt"; {keys} }};' + FIELDS)


def evaluate(model, atoms=None, *flags, keys=""):
    """Each atom's force, energy and virial."""
    md_run(config(model, atoms, keys), *ENGINE, *DOUBLE, *flags, "--overwrite")
    with h5py.File("run.h5md") as file:
        frame = file["particles/trajectory"]
        forces, *others = (frame[f"{name}/value"][0] for name in ("force", "energy", "virial"))
    return forces / KJ_PER_MOL, *others


def published(year):
    path = MADE / f"C_{year}_NEP4.txt"
    if not path.exists():
        pytest.skip(f"GPUMD's {path.name} is not in {MADE}")
    return f'potential = {{ nep = "{path}"; }};'


# ---- Right answers ----


@pytest.mark.parametrize("name", MODELS)
def test_a_random_model_matches_calorine(name):
    answer = json.loads(ANSWERS.read_text())[name]
    stress = ase.stress.voigt_6_to_full_3x3_stress(answer["stress"])
    for flags, (force, energy, virial) in (
        (("--backend", "reference"), (1e-7, 1e-8, 1e-7)),
        ((), (1e-7, 1e-8, 1e-7)),
        (("--precision", "mixed"), (1e-4 * max(5, np.abs(answer["forces"]).max()), 2e-5, 2e-4)),
    ):
        forces, sites, virials = evaluate(text_of(name), None, *flags)
        assert forces == pytest.approx(np.array(answer["forces"]), abs=force)
        assert sites.mean() == pytest.approx(answer["energy"] / 12, abs=energy)
        expected = -stress * structure().get_volume() / 12
        assert virials.mean(axis=0).reshape(3, 3) == pytest.approx(expected, abs=virial)


@long_run
@pytest.mark.skipif(BACKEND == "cuda", reason="the conformance suite does this in one process")
@pytest.mark.parametrize("name", MODELS)
def test_a_random_model_matches_finite_differences(name):
    """In a free cluster, U_i changes along v at a rate whose moment, with that of the work, is the
    heat current. A strain is such a v too."""
    atoms = structure()
    atoms.pbc = False
    model, step = text_of(name), 1e-5
    forces, _, virials = evaluate(model, atoms)
    virials = virials.reshape(-1, 3, 3)
    draw = np.random.RandomState(2).uniform
    strain = draw(-0.3, 0.3, (3, 3))
    for v in (draw(-1, 1, (12, 3)), atoms.positions @ strain):
        ends = [atoms.copy(), atoms.copy()]
        ends[0].positions -= step * v
        ends[1].positions += step * v
        rates = (evaluate(model, ends[1])[1] - evaluate(model, ends[0])[1]) / (2 * step)
        work = (forces * v).sum(axis=1)
        scale = 1e-6 * max(1, np.abs(forces).max())
        assert rates.sum() == pytest.approx(-work.sum(), abs=scale)
        current = np.einsum("iab,ib->a", virials, v)
        assert current == pytest.approx(atoms.positions.T @ (rates + work), abs=10 * scale)
    assert rates.sum() == pytest.approx(-(virials.sum(axis=0) * strain).sum(), abs=scale)


@pytest.mark.parametrize("repeat", [(2, 1, 1), (1, 3, 1), (5, 7, 2)])
def test_every_repeat_of_a_cell_gives_the_same_atoms(repeat):
    cell = ase.build.graphene("CN", a=2.5)
    cell.cell[2, 2], cell.pbc = 3.1, True
    cell.positions[1] += [0.05, -0.02, 0.2]
    model = text_of("nep4")
    expected = evaluate(model, cell)
    for found, one in zip(evaluate(model, cell.repeat(repeat)), expected, strict=True):
        assert found == pytest.approx(np.concatenate([one] * np.prod(repeat)), abs=1e-9)


def test_an_isolated_atom_has_the_networks_energy():
    model = Model(elements="C", neurons=1, n_max=(0, 0), basis_size=(0, 0), l_max=(1, 0, 0))
    numbers = "\n9\n9\n0.5\n2\n3\n9\n9\n9\n9\n"  # b0 = 0.5, w1 = 2 and b1 = 3
    _, sites, _ = evaluate("\n".join(model.header()) + numbers, ase.Atoms("C", cell=[9, 9, 9]))
    assert sites == pytest.approx([2 * np.tanh(-0.5) - 3], abs=1e-12)


def test_sixteen_elements_in_use_and_the_largest_sizes():
    symbols = "H He Li Be B C N O F Ne Na Mg Al Si P S"
    for model, atoms in (
        (Model(elements=symbols), structure(symbols.split()[::-1])),
        (Model(elements="C", n_max=(63, 63), basis_size=(63, 63), l_max=(8, 2, 1)), None),
        (Model(elements="C", n_max=(0, 0), l_max=(0, 0, 0), neurons=1000), None),
    ):
        atoms = atoms or structure("CCCC")
        expected = evaluate(model.text(1), atoms, "--backend", "reference")
        for found, wanted in zip(evaluate(model.text(1), atoms), expected, strict=True):
            assert found == pytest.approx(wanted, abs=1e-7)
            assert np.abs(wanted).max() > 1e-3


def test_with_an_interlayer_force_the_model_sees_one_layer():
    def energy(structure, keys=""):
        potential = f'potential = {{ nep = "{MADE}/made_C.nep"; {keys} }};'
        config = sheet([5, 3], "{ steps = 0; }", "bond = 1.42;" + structure, warm=False)
        md_run(config + potential, *ENGINE, *DOUBLE, "--overwrite")
        return energies()[0]

    stack, ilp = "layers = 2; spacing = 3.4;", 'interlayer = { ilp = "ouyang-2018"; };'
    assert (energy(stack, ilp) - 2 * energy("")) / 120 == pytest.approx(-0.0243, abs=1e-4)
    assert abs(energy(stack) - 2 * energy("")) / 120 > 1e-3


# ---- GPUMD's carbon models ----

RELAX = '{{ name = "s"; ensemble = "minimize"; steps = 20000; cell = true; tolerance = 1e-6; {} }}'


@pytest.mark.parametrize(
    ("axis", "stresses"), [("x", [35.40, 65.44, 88.87]), ("y", [35.41, 65.49, 87.71])]
)
def test_quasi_static_tension_with_the_model_of_2024(axis, stresses):
    load = f'keep_flat = true; tension = {{ axis = "{axis}"; strain = 0.12; increments = 3; }};'
    config = sheet([1, 1], RELAX.format(load), warm=False) + published(2024)
    assert md_run(config, *ENGINE, *DOUBLE).stderr == ""
    assert results("s")["nominal_stress"][1:] == pytest.approx(stresses, abs=0.01)


@pytest.mark.parametrize("year", [2022, 2024])
@pytest.mark.parametrize(
    "shape", ["cells = [2, 1];", 'shape = "tube"; chirality = [6, 3]; length = 5;']
)
def test_sheets_and_tubes_are_built_relaxed(year, shape):
    text = f'structure = {{ lattice = "graphene"; {shape} }}; stages = ( {{ steps = 0; }} );'
    assert md_run(text + published(year) + FIELDS, *ENGINE, *DOUBLE).stderr == ""
    with h5py.File("run.h5md") as file:
        assert np.abs(file["particles/trajectory/force/value"]).max() < 1e-5
        assert np.abs(file["particles/trajectory/virial/value"][0].mean(axis=0)).max() < 1e-6


# ---- Files ----

GOOD = text_of("nep4")


@pytest.mark.parametrize(
    "untidy",
    [
        "\ufeff" + GOOD.replace("\n", " \r\n"),
        GOOD.replace(" ", "\t").rstrip(),
        "# trained in Göteborg\n\n" + GOOD.replace("\n", "\n\n", 9) + "\n\n",
        GOOD.replace("l_max 4 2 1", "l_max 4 2 1 0 0 0"),
        GOOD.replace("200 200", "1 1"),
    ],
    ids=["windows", "tabs", "comments", "unused-flags", "wrong-hints"],
)
def test_an_untidy_file_gives_the_clean_files_result(untidy):
    np.testing.assert_array_equal(evaluate(untidy)[0], evaluate(GOOD)[0])


def with_line(number, line, text=GOOD):
    lines = text.splitlines()
    lines[number - 1] = line
    return "\n".join(lines) + "\n"


LINES = GOOD.count("\n")
BY_PAIR = text_of("zbl-by-pair")
BAD_FILES = [
    ("", 1, "not a NEP model"),
    ("type 1 C\nversion 4\ncutoff 8 4\n", 1, "not to nep.in"),
    ((DATA / "potentials/Si_tersoff_1988.tersoff").read_text(), None, "as potential.tersoff"),
    ("tersoff_1989 1 C\n1 2 3\n", 1, "a Tersoff potential in GPUMD's format"),
    (with_line(1, "nep 3 N H C"), 1, "'nep' model is of an unknown or older kind"),
    (with_line(1, "nep6 3 N H C"), 1, "'nep6' model is of an unknown"),
    (with_line(1, "nep4_charge2 3 N H C"), 1, "has charges"),
    (with_line(1, "nep4_zbl_vdw 3 N H C"), 1, "has a dispersion term"),
    (with_line(1, "nep4_dipole 3 N H C"), 1, "predicts dipoles"),
    (with_line(1, "nep3_polarizability 3 N H C"), 1, "predicts polarizabilities"),
    (with_line(1, "nep4_temperature 3 N H C"), 1, "depends on the temperature"),
    (with_line(1, "nep4"), 1, "lacks the number of elements"),
    (with_line(1, "nep4 3 N H"), 1, "counts 3 elements, and names 2"),
    (with_line(1, "nep4 3 N H Xx"), 1, "'Xx' is not an element"),
    (with_line(1, "nep4 3 C H C"), 1, "C is named twice"),
    (with_line(1, "nep4_zbl 3 N H C"), 2, "should begin with 'zbl', not 'cutoff'"),
    (with_line(2, "zbl 2 1", BY_PAIR), 2, "inner radius must be from 0 to below"),
    (with_line(2, "zbl 0 0 0.7", BY_PAIR), 2, "a positive factor, after two radii"),
    (with_line(BY_PAIR.count("\n") - 8, "0.1", BY_PAIR), BY_PAIR.count("\n") - 8, "outer radius"),
    (with_line(2, "cutoff 4 3 9"), 2, "takes 2, 4 or 7 numbers"),
    (with_line(2, "cutoff 12.5 3 9 9"), 2, "from 0.5 to 12 angstrom"),
    (with_line(2, "cutoff 3 4 9 9"), 2, "angular cutoff, 4, is longer than the radial one, 3"),
    (with_line(2, "cutoff 4,6 3,7 9 9"), 2, "write a decimal point"),
    (with_line(2, "cutoff 4 3 9 9 2.5 0 0"), 2, "angular cutoff's factor"),
    (with_line(3, "n_max 64 4"), 3, "n_max must be a whole number from 0 to 63"),
    (with_line(4, "basis_size 5 2.5"), 4, "basis_size must be a whole number from 0 to 63"),
    (with_line(4, "basis_size 5"), 4, "needs 2 numbers"),
    (with_line(5, "l_max 9 2 1"), 5, "l_max must be a whole number from 0 to 8"),
    (with_line(5, "l_max 1 2 1"), 5, "four-body descriptor needs an l_max of 2"),
    (with_line(5, "l_max 4 2 1 0 1"), 5, "number 5 of 'l_max' asks for a descriptor"),
    (with_line(6, "ANN 5 5"), 6, "second hidden layer"),
    (with_line(6, "ANN 1001 0"), 6, "neurons must be a whole number from 1 to 1000"),
    (with_line(9, "nan"), 9, "'nan' is not a finite number"),
    (with_line(9, "0.1 0.2"), 9, "each line holds one number"),
    ("\n".join(GOOD.splitlines()[:4]), 4, "it lacks the line 'l_max'"),
    (with_line(LINES, ""), LINES, f"calls for {LINES - 6} numbers, and the file has {LINES - 7}"),
    (GOOD + "1\n", LINES + 1, f"calls for {LINES - 6} numbers, and the file has {LINES - 5}"),
    (GOOD.encode("utf-16"), 1, "Save it as UTF-8"),
    (("# Göteborg\n" + GOOD).encode("latin-1"), None, "Save the file as UTF-8"),
]


@pytest.mark.parametrize(("text", "line", "words"), BAD_FILES, ids=[b[2] for b in BAD_FILES])
def test_a_bad_file_is_refused_with_its_cause(text, line, words):
    message = refusal(config(text))
    assert "potential.nep" in message
    assert words in message
    assert f"nep.txt:{line or ''}" in message


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("inner_cutoff = 2.0;", "potential.inner_cutoff: NEP has no inner cutoff"),
        ('labels = ["C"];', "NEP has none"),
        ('rebo = "brenner-2002";', "one bonded potential"),
    ],
)
def test_keys_of_other_potentials_are_refused(keys, words):
    assert words in refusal(config(GOOD, keys=keys))


def test_a_missing_file_or_element_is_refused():
    assert "there is no file" in refusal(config(GOOD).replace("nep.txt", "none.txt"))
    message = refusal(config(GOOD, structure("CCBC")))
    assert "no parameters for B" in message
    assert "The model knows N H C" in message


@pytest.mark.parametrize("key", ["tersoff", "airebo"])
def test_a_model_under_another_key_is_refused(key):
    assert "give it as potential.nep" in refusal(config(GOOD).replace("nep =", f"{key} ="))


def test_the_output_holds_the_model():
    evaluate(GOOD)
    with h5py.File("run.h5md") as file:
        assert file["parameters/potential"].asstr()[()] == GOOD
