"""Each row of docs/limits.md that the input alone can show: a run and --check both refuse it."""

from pathlib import Path

import h5py
import pytest
from conftest import DATA, DOUBLE, energies, from_file, md_run, sheet

ONE = "{ steps = 1; }"
CARBON = (DATA / "potentials/C_lindsay_broido_2010.tersoff").read_text()
SYMBOLS = [
    "H",
    "He",
    "Li",
    "Be",
    "B",
    "C",
    "N",
    "O",
    "F",
    "Ne",
    "Na",
    "Mg",
    "Al",
    "Si",
    "P",
    "S",
    "Cl",
]
LJ = "lj = { epsilon = 0.01; sigma = 3.4; cutoff = 30; };"
PAIR = f'{{ elements = ["C", "C"]; {LJ} }}'
WALL = '{ axis = "z"; position = -9; reflect = true; }'
CUDA = 'engine = { backend = "cuda"; };'
FILE = from_file("in", steps=1)

DENSE_SILICON = """8
Lattice="2.4 0 0 0 2.4 0 0 0 2.4"
Si 0 0 0\nSi 0 1.2 1.2\nSi 1.2 0 1.2\nSi 1.2 1.2 0
Si 0.6 0.6 0.6\nSi 0.6 1.8 1.8\nSi 1.8 0.6 1.8\nSi 1.8 1.8 0.6
"""
CROWDED = """
structure = { file = "in"; repeat = [3, 3, 3]; };
potential = { tersoff = "tersoff-1988"; };
stages = ( { steps = 0; } );
"""


def listed(item, count):
    return "(" + ", ".join(item.replace("#", str(k)) for k in range(count)) + ")"


def small(extra="", stages=ONE, structure=""):
    return sheet([5, 3], stages, structure) + extra


def grouped(count, entry, entries):
    groups = listed('{ name = "g#"; ids = [#]; }', count)
    return small(f"groups = {groups};", f"{{ steps = 1; groups = {listed(entry, entries)}; }}")


def ion(speed, keys="", extra=CUDA):
    """A carbon atom has 622 eV at 1 angstrom/fs."""
    launch = f'groups = ( {{ name = "ion"; velocity = [0, 0, {speed}]; }} );'
    stages = f"{{ steps = 1; timestep = 0.25; {launch} {keys} }}"
    return small('groups = ( { name = "ion"; ids = [0]; } );' + extra, stages)


def built(keys):
    return f'structure = {{ lattice = "graphene"; {keys} }}; stages = ( {ONE} );'


def xyz(comment, *atoms):
    return f"{len(atoms)}\n{comment}\n" + "".join(f"{atom}\n" for atom in atoms)


def phonons(cells, keys=""):
    return sheet(cells, f"{{ steps = 0; measure = {{ phonons = {{ {keys} }}; }}; }}")


def sweep(values, replicas):
    return small(
        f'replicas = {replicas}; sweep = {{ key = "seed"; values = {listed("#", values)}; }};'
    )


def long_sweep(key, usual, odd):
    """Its middle value is odd. To build the structure of each before it would take minutes."""
    values = ", ".join(50000 * [usual] + [odd] + 49999 * [usual])
    return small(f'sweep = {{ key = "{key}"; values = ({values}); }};')


ON_CPU = "over the cpu backend's limit of 4.77e+07"
MANY_COLUMNS = "Properties=species:S:1:pos:R:3" + "".join(f":c{k}:R:1" for k in range(63))

# The config, the text of the file "in", and a part of the message.
PAST_A_LIMIT = {
    "atoms": (built("cells = [30000, 30000];"), "", "limit of 2000000000"),
    "atoms with gas": (
        small(structure='gas = { element = "Ar"; count = 2e9; };'),
        "",
        "limit of 2000000000",
    ),
    "elements": (
        FILE,
        xyz("", *(f"{s} {3 * k} 0 0" for k, s in enumerate(SYMBOLS))),
        "of 16 elements",
    ),
    "atom types": (FILE, "title\n\n1 atoms\n65 atom types\n", "limit of 64"),
    "coordinate": (FILE, xyz("", "C 0 0 1.1e8"), "1e+08"),
    "cell vector": (FILE, xyz('Lattice="1.1e8 0 0 0 9 0 0 0 9"', "C 0 0 0"), "1e+08"),
    "distance": (FILE, xyz("", "C 0 0 5", "C 0 0 5.49"), "limit of 0.5"),
    "thickness": (FILE, xyz('Lattice="9 0 0 0 9 0 0 0 0.24"', "C 0 0 0"), "limit of 0.25"),
    "tersoff cutoff": (
        small('potential = { tersoff = "in"; };'),
        CARBON.replace("1.95", "11.9"),
        "limit of 12",
    ),
    "pair cutoff": (
        small(f"potential = {{ pairs = ({PAIR.replace('30', '31')}); }};"),
        "",
        "limit of 30",
    ),
    "pair terms": (small(f"potential = {{ pairs = {listed(PAIR, 513)}; }};"), "", "limit of 512"),
    "walls": (small(f"potential = {{ walls = {listed(WALL, 13)}; }};"), "", "limit of 12"),
    "stages": (small(stages=listed(ONE, 10001)[1:-1]), "", "limit of 10000 items"),
    "steps": (small(stages="{ steps = 1.1e15; }"), "", "limit of 1e+15"),
    "groups": (grouped(32, '{ name = "g0"; fixed = true; }', 1), "", "limit of 31"),
    "entries": (grouped(1, '{ name = "g0"; fixed = true; }', 65), "", "limit of 64"),
    "baths": (grouped(7, '{ name = "g#"; temperature = 9; }', 7), "", "limit of 6 baths"),
    "replicas": (small("replicas = 100001;"), "", "limit of 100000"),
    "values": (sweep(100001, 1), "", "limit of 100000"),
    "replicas of values": (sweep(1001, 100), "", "limit of 100000"),
    "least of a sweep": (long_sweep("velocities.temperature", "9", "-1"), "", "value 50001 of"),
    "greatest of a sweep": (long_sweep("timestep", "1", "2000"), "", "limit of 16"),
    "cells in a sweep": (long_sweep("structure.cells", "[5, 3]", "[4000, 3000]"), "", ON_CPU),
    "text in a sweep": (long_sweep("timestep", "1", '"x"'), "", "value 50001 of"),
    "tension": (small(stages="{ steps = 501; tension = { rate = 0.01; }; }"), "", "-0.75 and 5"),
    "compression": (
        small(stages="{ steps = 76; tension = { rate = -0.01; }; }"),
        "",
        "-0.75 and 5",
    ),
    "phonon atoms": (phonons([251, 1]), "", "limit of 1000"),
    "phonons of a large sheet": (phonons([3000, 3000]), "", "limit of 1000"),
    "phonon mesh": (phonons([1, 1], "mesh = [1001, 1000, 1];"), "", "limit of 1000000"),
    "line": (FILE, xyz(4000001 * "x", "C 0 0 0"), "limit of 4000000"),
    "config": (small(4 * '@include "in"\n'), 4000 * (1000 * "#" + "\n"), "limit of 16000000"),
    "potential file": (
        small('potential = { tersoff = "in"; };'),
        16000 * (1000 * "#" + "\n"),
        "limit of 16000000",
    ),
    "include depth": ('@include "in"', '@include "in"', "limit of 8 levels"),
    "included files": (101 * '@include "in"\n', "", "limit of 100 files"),
    "brackets": ("a = " + 33 * "(" + 33 * ")", "", "limit of 32 levels"),
    "brackets of two files": (
        "a = " + 20 * "(" + '\n@include "in"\n' + 20 * ")",
        13 * "(" + 13 * ")",
        "limit of 32",
    ),
    "keys": ("".join(f"k{k} = 1;" for k in range(257)), "", "limit of 256 keys"),
    "columns": (FILE, xyz(MANY_COLUMNS, "C" + 66 * " 0"), "limit of 64 columns"),
    "xyz keys": (
        FILE,
        xyz(" ".join(f"k{k}=1" for k in range(257)), "C 0 0 0"),
        "limit of 256 keys",
    ),
    "cells on cpu": (built("cells = [4000, 3000];"), "", ON_CPU),
    "size on cpu": (built('shape = "polycrystal"; grains = 9; size = [12000, 12000];'), "", ON_CPU),
    "tube on cpu": (built('shape = "tube"; chirality = [50, 50]; length = 1e6;'), "", ON_CPU),
    "repeat on cpu": (
        CROWDED.replace("3, 3, 3", "200, 200, 200"),
        DENSE_SILICON.replace("2.4", "9"),
        ON_CPU,
    ),
    # These files end after their headers, so a reader that went on would give another message.
    "xyz on cpu": (FILE, "48000000\n\n", ON_CPU),
    "data file on cpu": (FILE, "title\n\n48000000 atoms\n", ON_CPU),
    "dump on cpu": (FILE, "ITEM: NUMBER OF ATOMS\n48000000\n", ON_CPU),
    "poscar on cpu": (FILE, "title\n1\n9 0 0\n0 9 0\n0 0 9\nB N\n24000000 24000000\n", ON_CPU),
    "repeated file on cpu": (CROWDED, "2000000\n\n", ON_CPU),
    "neighbours": (CROWDED, DENSE_SILICON, "86 neighbours"),
    "neighbours on cuda": (CROWDED + CUDA, DENSE_SILICON, "limit of 64"),
    "neighbours in a lattice": (
        small('potential = { tersoff = "in"; };', structure="bond = 1.42;"),
        CARBON.replace("1.95", "8"),
        "limit of 64",
    ),
    "move": (ion(65, extra=""), "", "limit of 16"),
    "move by the timestep": (small("timestep = 2000;"), "", "limit of 16"),
    "ion on cuda": (ion(42), "", "limit of 2.1e+06"),
    "ion in a bath on cuda": (
        ion(8, 'ensemble = "nvt"; temperature = 9;'),
        "",
        "limit of 3.28e+04",
    ),
    "ion in a moving cell on cuda": (
        ion(6, "tension = { rate = 1e-6; };"),
        "",
        "limit of 3.28e+04",
    ),
    "pair energy on cuda": (
        FILE + f"potential = {{ pairs = ({PAIR}); }};" + CUDA,
        xyz("", "C 0 0 5", "C 0 0 5.6"),
        "limit of 2.1e+06",
    ),
    "pair cutoff on cuda": (
        small(
            f"potential = {{ pairs = ({PAIR}); }};" + CUDA,
            "{ steps = 75; tension = { rate = -0.00999; }; }",
        ),
        "",
        "limit of 118",
    ),
}


def prepare(case):
    config, other, expected = PAST_A_LIMIT[case]
    Path("in").write_text(other)
    return config, ["--backend", "cuda" if CUDA in config else "cpu"], expected


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_run_and_a_check_refuse(case):
    config, backend, expected = prepare(case)
    for check in ([], ["--check"]):
        assert expected in md_run(config, *backend, *check, status=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["in", "run.cfg"]


def test_the_shape_of_an_h5md_file_shows_too_many_atoms():
    with h5py.File("in", "w") as file:
        file.create_dataset("particles/trajectory/position/value", (1, 48000000, 3), "f4")
    assert ON_CPU in md_run(FILE, status=2).stderr


def test_input_at_a_limit_passes():
    md_run(small(stages=listed(ONE, 10000)[1:-1]), "--check")
    md_run(ion(63, extra=""), "--check")
    md_run(ion(40), "--check", "--backend", "cuda")
    md_run(ion(7, 'ensemble = "nvt"; temperature = 9;'), "--check", "--backend", "cuda")
    md_run(ion(42, extra=""))


def test_the_reference_backend_takes_any_number_of_neighbours():
    Path("in").write_text(DENSE_SILICON)
    md_run(CROWDED, *DOUBLE, "--backend", "reference")
    assert energies()[0] == pytest.approx(65295.33, abs=0.01)
