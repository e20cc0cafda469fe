"""Where layer ids come from, where they are stored, and what is said about them."""

import re
from pathlib import Path

import ase
import ase.build
import ase.io
import h5py
import numpy as np
import pytest
from conftest import (
    DATA,
    DOUBLE,
    SHEET,
    energies,
    from_file,
    md_run,
    refusal,
    run,
    sheet,
)

LAYER = "particles/trajectory/layer"
LJ = "lj = { epsilon = 0.00239; sigma = 3.41; cutoff = 6; };"
BETWEEN = f'potential = {{ pairs = ( {{ elements = ["C", "C"]; between = "layers"; {LJ} }} ); }};'
ARGON = f'potential = {{ pairs = ( {{ elements = ["Ar", "Ar"]; {LJ} }} ); }};'


def stack(layers, cells=3, periodic=False):
    """Sheets 3.4 angstrom apart, one after another."""
    one = ase.build.graphene(a=2.49, size=(cells, cells, 1))
    atoms = one[:0]
    for layer in range(layers):
        atoms += ase.Atoms(one.numbers, one.positions + [0, 1.44 * (layer % 2), 3.4 * layer])
    atoms.cell[2], atoms.pbc[2] = [0, 0, 3.4 * layers], periodic
    return atoms


def with_ids(atoms, *ids):
    """Shares the atoms equally among the ids."""
    atoms.set_array("layer", np.repeat(ids, len(atoms) // len(ids)))
    return atoms


def stored():
    with h5py.File("run.h5md") as file:
        return file[LAYER][:].tolist()


def layers_in(config, *arguments):
    printed = md_run(config, "--overwrite", *arguments).stdout
    assert int(re.search(r"^layers +(\d+)$", printed, re.MULTILINE)[1]) == len(set(stored()))
    return stored()


def saved(atoms, extra=""):
    atoms.write("in.xyz")
    return from_file("in.xyz", extra)


def repeated(atoms, copies, extra=""):
    return layers_in(saved(atoms, extra), "--set", f"structure.repeat={copies}")


def by_first_atom(ids):
    order = {}
    return [order.setdefault(id_, len(order)) for id_ in ids]


def test_a_built_lattice_is_one_layer_even_in_pieces():
    assert set(layers_in(sheet([5, 3], "{ steps = 0; }", "vacancies = 0.5;"))) == {0}


def test_clusters_are_numbered_by_their_first_atoms():
    order = np.random.default_rng(1).permutation(54)
    atoms = stack(3)[order]
    atoms.positions += atoms.cell[0] * (order % 5)[:, None]
    assert layers_in(saved(atoms)) == by_first_atom(order // 18)


def test_a_bond_ends_in_the_middle_of_the_switching_region_and_argon_has_none():
    atoms = ase.Atoms("C3Ar2", [[x, 0, 0] for x in (0, 1.94, 3.9, 5.5, 7.3)])
    assert layers_in(saved(atoms, ARGON)) == [0, 0, 1, 2, 3]


def test_given_ids_are_kept():
    assert layers_in(saved(with_ids(stack(3), 7, -2, 7))) == [7] * 18 + [-2] * 18 + [7] * 18
    assert set(layers_in(saved(with_ids(stack(2), 0)))) == {0}


@pytest.mark.parametrize(
    ("column", "value"),
    [("I:2", "1 1"), ("S:1", "top"), ("L:1", "T"), ("R:1", "0.5"), ("I:1", "3000000000")],
)
def test_an_unusable_column_is_refused(column, value):
    Path("in.xyz").write_text(
        f"1\nProperties=species:S:1:pos:R:3:Layer:{column}\nC 0 0 0 {value}\n"
    )
    assert re.search(r"in.xyz:\d: the .?layer.* whole number", refusal(from_file("in.xyz")), re.I)


@pytest.mark.parametrize(("style", "charge"), [("full", 0.5), ("molecular", "")])
@pytest.mark.parametrize(("molecules", "expected"), [((5, 0, 5), [5, 0, 5]), ((0,) * 3, [0, 0, 1])])
def test_lammps_molecules_are_layers(style, charge, molecules, expected):
    box = "".join(f"0 20 {axis}lo {axis}hi\n" for axis in "xyz")
    rows = [f"{i + 1} {molecules[i]} 1 {charge} {x} 0 0\n" for i, x in enumerate((0, 1.4, 9))]
    header = f"title\n3 atoms\n1 atom types\n{box}Masses\n1 12.011\nAtoms # {style}\n"
    Path("in.data").write_text(header + "".join(reversed(rows)))
    assert layers_in(from_file("in.data")) == expected


def test_a_run_goes_on_from_its_outputs_with_the_same_layers():
    config = saved(with_ids(stack(3), 4, 2000000001, 4))
    ids = layers_in(config, "--set", "output.structure=end.xyz")
    Path("run.h5md").rename("first.h5md")
    run("md-convert", "first.h5md", "converted.xyz")
    assert ase.io.read("end.xyz").arrays["layer"].tolist() == ids
    for path in ("first.h5md", "end.xyz", "converted.xyz"):
        assert layers_in(from_file(path)) == ids
    with h5py.File("first.h5md", "r+") as file:
        del file[LAYER]
    assert layers_in(from_file("first.h5md")) == [0] * 18 + [1] * 18 + [2] * 18


def test_a_single_layer_adds_no_column():
    md_run(SHEET, "--set", "output.structure=end.xyz")
    assert "layer" not in Path("end.xyz").read_text()


def test_repeating_graphite_adds_layers_only_across_the_gap():
    ids = repeated(with_ids(stack(2, cells=1, periodic=True), 3, 5), [2, 3, 2])
    assert ids == [3, 3, 5, 5] * 6 + [6, 6, 7, 7] * 6


def in_another_cell(atoms, vectors):
    atoms.cell = np.array(vectors) @ atoms.cell.array
    atoms.wrap()
    return atoms


def flake():
    atoms = ase.build.molecule("C6H6", cell=[5.5, 5.5, 4], pbc=True)[:6]
    atoms.wrap()
    return atoms


def bundle():
    """Seen along a or b, the tubes overlap."""
    atoms = ase.build.nanotube(12, 12, length=1, bond=1.44)
    atoms.cell[:2], atoms.pbc = [[19.7, 0, 0], [9.85, 17.06, 0]], True
    return in_another_cell(atoms, np.eye(3))


ONE_LAYER = {
    "wrapped flake": flake(),
    "bundle": bundle(),
    "slanted sheet": in_another_cell(stack(1, 1, True), [[1, 0, 1], [0, 1, -1], [0, 0, 1]]),
    "steep sheet": in_another_cell(stack(1, 2, True), [[1, 0, 2], [0, 1, 0], [1, 0, 3]]),
}


@pytest.mark.parametrize("copies", [[2, 1, 1], [2, 3, 4], [3, 3, 3]], ids=str)
@pytest.mark.parametrize("kind", ONE_LAYER)
def test_repeated_ids_are_the_bonded_clusters(kind, copies):
    clusters = repeated(ONE_LAYER[kind], copies)
    assert by_first_atom(repeated(with_ids(ONE_LAYER[kind].copy(), 9), copies)) == clusters


def test_atoms_without_bonds_stay_with_their_layer_when_it_is_repeated():
    atoms = ase.Atoms("Ar", [[0, 0, 3.5]]) + flake()
    atoms.cell, atoms.pbc = [5.5, 5.5, 4], True
    ids = repeated(with_ids(atoms, 1), [1, 1, 3], ARGON)
    assert ids[0::7] == ids[8::7] + ids[1:2]  # the nearest flake is that of the next cell

    film = ase.build.fcc111("Ar", (2, 2, 1), a=5.3, vacuum=6, periodic=True)
    film = with_ids(ase.Atoms("Ar4", film.positions, cell=film.cell, pbc=True), 1)
    assert repeated(film, [2, 2, 2], ARGON) == [1] * 16 + [2] * 16


def test_a_built_lattice_gets_new_ids_along_an_axis_that_was_open():
    more = "periodic = [true, true, true]; repeat = [2, 1, 2];"
    assert layers_in(sheet([1, 1], "{ steps = 0; }", more)) == [0] * 8 + [1] * 8


def test_new_ids_that_would_overflow_are_refused():
    config = saved(with_ids(flake(), 2**31 - 1))
    assert "leaves no room" in refusal(config, "--set", "structure.repeat=[2, 1, 1]")


@pytest.mark.parametrize("atoms", [stack(2, cells=1), stack(2, periodic=True)], ids=len)
def test_a_sound_stack_gets_no_warning(atoms):
    assert md_run(saved(atoms, BETWEEN)).stderr == ""


def test_one_layer_gets_a_warning():
    assert "only one layer" in md_run(SHEET + BETWEEN).stderr


def test_a_layer_near_its_own_image_gets_a_warning_that_repeating_ends():
    config = saved(with_ids(stack(2, periodic=True), 1, 2), BETWEEN.replace("= 6", "= 8"))
    assert re.search("layer 1 lies 6.8 angstrom from its own.*Repeat", md_run(config).stderr)
    found = []
    for copies in (2, 3):
        assert md_run(config, *DOUBLE, "--set", f"structure.repeat=[1, 1, {copies}]").stderr == ""
        found.append(energies()[0] / copies)
    assert found[0] == pytest.approx(found[1], abs=1e-9)


def test_a_bond_between_layers_is_refused_only_if_a_force_uses_them():
    atoms = with_ids(ase.Atoms("C3", [[9, 0, 0], [0, 0, 0], [1.4, 0, 0]]), 1, 1, 2)
    assert "atoms 1 and 2 are bonded" in refusal(saved(atoms, BETWEEN))
    assert md_run(saved(atoms)).stderr == ""


def test_a_resume_with_other_ids_is_refused_only_if_a_force_uses_them():
    longer = ("--resume", "--set", "stages.[0].steps=4")
    md_run(saved(with_ids(stack(3), 1, 2, 3), BETWEEN), "--set", "stages.[0].steps=2")
    message = md_run(saved(with_ids(stack(3), 1, 2, 1), BETWEEN), *longer, status=2).stderr
    assert "structure.file: the layer ids are not as they were" in message
    ids = layers_in(saved(with_ids(stack(3), 1, 2, 3)), "--set", "stages.[0].steps=2")
    assert layers_in(saved(with_ids(stack(3), 1, 2, 1)), *longer) == ids


def test_stacking_is_found_from_the_geometry():
    for atoms in (with_ids(stack(2), 0), stack(1, periodic=True)):
        assert "stacked layers" in md_run(saved(atoms)).stderr
    for name in ("amorphous", "silicon_lambda3"):
        config = from_file(DATA / f"reference/forces/{name}.xyz")
        assert "stacked" not in md_run(config, "--set", "potential.tersoff=erhart-albe-2005").stderr


def test_short_bonds_are_not_taken_for_fractional_coordinates():
    morse = "morse = { depth = 4.7; alpha = 1.9; distance = 0.74; cutoff = 4; };"
    hydrogen = f'potential = {{ pairs = ( {{ elements = ["H", "H"]; {morse} }} ); }};'
    atoms = ase.Atoms("H2", [[0, 0, 0], [0.74, 0, 0]], cell=[10] * 3, pbc=True)
    assert md_run(saved(atoms, hydrogen)).stderr == ""
    assert "look fractional" in refusal(
        saved(ase.Atoms("C2", atoms.positions, cell=atoms.cell, pbc=True))
    )
    atoms.positions[1, 0] = 0.55
    assert "look fractional" in refusal(saved(atoms, hydrogen))
