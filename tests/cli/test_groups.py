"""Groups are chosen as asked, and follow their settings."""

from pathlib import Path

import ase.io
import h5py
import numpy as np
import pytest
from conftest import BOLTZMANN, DATA, DOUBLE, from_file, md_run, refusal, series, sheet

FIXED = '{ steps = 20; groups = ( { name = "g"; fixed = true; } ); }'


def frames(field="position"):
    with h5py.File("run.h5md") as file:
        return file[f"particles/trajectory/{field}/value"][:]


def still_atoms():
    position = frames()
    return np.flatnonzero((position[0] == position[-1]).all(axis=1)).tolist()


def with_group(conditions, stages=FIXED, **options):
    return sheet([6, 4], stages, **options) + f'groups = ( {{ name = "g"; {conditions} }} );\n'


@pytest.mark.parametrize(
    ("conditions", "selects"),
    [
        ("x = [0, 4];", lambda i, x, y: x < 4),
        ("x = [2, 9]; y = [3.0, 1e9];", lambda i, x, y: (x >= 2) & (x < 9) & (y >= 3)),
        ("ids = [7, 0, 95];", lambda i, x, y: np.isin(i, [0, 7, 95])),
        ("id_range = [10, 19]; invert = true;", lambda i, x, y: (i < 10) | (i > 19)),
        (
            "centre = [0, 8]; radius = 3;",
            lambda i, x, y: np.hypot(np.minimum(x, 14.95 - x), y - 8) < 3,
        ),
    ],
)
def test_a_fixed_group(conditions, selects):
    md_run(with_group(conditions))
    x, y, _ = frames()[0].T
    expected = np.flatnonzero(selects(np.arange(96), x, y)).tolist()
    assert still_atoms() == expected
    dof = 3 * (96 - len(expected))
    assert np.allclose(series("temperature"), 2 * series("kinetic_energy") / dof / BOLTZMANN)


def test_a_group_by_element():
    md_run(
        with_group('element = "N";'),
        "--set",
        "structure.lattice=hbn",
        "--set",
        "potential.tersoff=kinaci-2012",
    )
    assert still_atoms() == list(range(1, 96, 2))


def warm_atoms():
    md_run(sheet([4, 2], "{ steps = 0; }"), "--set", "output.structure=warm.xyz")
    return ase.io.read("warm.xyz")


def test_a_group_by_column_survives_a_repeat():
    atoms = warm_atoms()
    atoms.new_array("group", np.array([[0, i % 8] for i in range(32)]))
    atoms.write("in.xyz")
    config = (
        'structure = { file = "in.xyz"; repeat = [2, 1, 1]; };\n'
        f'groups = ( {{ name = "g"; column = "group"; index = 1; value = 3; }} );\n'
        f"stages = ( {FIXED} );\n"
    )
    md_run(config)
    assert still_atoms() == list(range(3, 64, 8))
    assert 'no column "layer"' in refusal(config.replace('"group"', '"layer"'))


def test_a_group_by_lammps_type():
    config = from_file(DATA / "structures/lmp_write_data.data", steps=20)
    config += 'groups = ( { name = "g"; column = "type"; value = 1; } );'
    md_run(config, "--set", 'stages.[0].groups=({name="g";fixed=true;})')
    types = ase.io.read(DATA / "structures/lmp_write_data.data", format="lammps-data").arrays[
        "type"
    ]
    assert still_atoms() == np.flatnonzero(types == 1).tolist()


def test_move_mask_fixes_atoms_and_is_written_again():
    atoms = warm_atoms()
    atoms.set_constraint(ase.constraints.FixAtoms([1, 30]))
    atoms.write("in.xyz")
    md_run(from_file("in.xyz", steps=20), "--set", "output.structure=out.xyz")
    assert still_atoms() == [1, 30]
    assert ase.io.read("out.xyz").constraints[0].index.tolist() == [1, 30]


def test_a_moved_group_keeps_its_speed_and_its_work_is_booked():
    stage = (
        '{ steps = 400; timestep = 0.25; groups = ( { name = "g"; move = [0.0, 0.0, 0.01]; } ); }'
    )
    md_run(with_group("ids = [40, 41];", stage), *DOUBLE)
    assert np.allclose((frames()[-1] - frames()[0])[40:42], [0, 0, 1], atol=1e-10)
    assert np.ptp(series("kinetic_energy") + series("potential_energy")) > 0.5
    assert np.ptp(series("conserved_energy")) < 0.005


def test_a_starting_velocity_is_the_groups_mean():
    stage = '{ steps = 1; groups = ( { name = "g"; velocity = [0.0, 0.0, 0.02]; } ); }'
    md_run(with_group("x = [0, 4];", stage), *DOUBLE)
    velocity = frames("velocity")[0][frames()[0][:, 0] < 4]
    assert np.allclose(velocity.mean(axis=0), [0, 0, 0.02], atol=1e-15)
    assert velocity[:, 0].std() > 1e-3


@pytest.mark.parametrize("thermostat", ["nose-hoover", "bussi", "langevin"])
def test_a_group_has_its_own_bath(thermostat):
    bath = f'thermostat = "{thermostat}"; coupling_time = 10;'
    setting = f'{{ name = "g"; temperature = 600; {bath} }}'
    stage = (
        f'{{ ensemble = "nvt"; temperature = 200; {bath} steps = 3000; groups = ( {setting} ); }}'
    )
    config = sheet([40, 3], stage) + 'groups = ( { name = "g"; x = [0, 40]; } );'
    md_run(config, "--set", "output.trajectory_every=50")
    hot = frames()[0][:, 0] < 40
    temperature = 12.011 * 103.6427 * (frames("velocity")[20:] ** 2).mean(axis=(0, 2)) / BOLTZMANN
    assert temperature[hot].mean() == pytest.approx(600, rel=0.06)
    assert temperature[~hot].mean() == pytest.approx(200, rel=0.12)


@pytest.mark.parametrize(
    ("groups", "settings", "expected"),
    [
        ("x = [500, 600];", "fixed = true;", 'the group "g" is empty'),
        ("ids = [96];", "fixed = true;", "there is no atom 96"),
        ("radius = 3;", "fixed = true;", "a disc needs 'centre'"),
        ('column = "tag"; value = 1;', "fixed = true;", "only a structure.file has columns"),
        ('}, { name = "g";', "fixed = true;", "two groups have the name"),
        ("", "", "needs 'fixed', 'move'"),
        ("", 'fixed = true; }, { name = "h"; fixed = true;', 'has no "h"'),
        ("", "fixed = true; temperature = 300;", "conflicting settings for one atom"),
        (
            'x = [0, 4]; }, { name = "h"; y = [0, 4];',
            'fixed = true; }, { name = "h"; move = [1, 0, 0];',
            'atom 0 is under both "g" and "h"',
        ),
        ("", "temperature = 300; coupling_time = 1;", "too short for a timestep"),
    ],
)
def test_bad_groups(groups, settings, expected):
    stage = f'{{ steps = 5; groups = ( {{ name = "g"; {settings} }} ); }}'
    assert expected in refusal(with_group(groups, stage))


def test_stacked_layers_get_a_warning():
    atoms = warm_atoms()
    atoms.write("one.xyz")
    assert "stacked" not in md_run(from_file("one.xyz")).stderr
    upper = atoms.copy()
    upper.translate([0, 1.44, 3.35])
    (atoms + upper).write("two.xyz")
    assert "no attraction between them" in md_run(from_file("two.xyz")).stderr
    for name in ("c60_plain.xyz", "diamond_primitive.xyz", "tube_momenta.xyz"):
        assert "stacked" not in md_run(from_file(Path(DATA, "structures", name))).stderr
