"""A vacuum in a periodic cell is no part of the volume."""

import ase.build
import numpy as np
import pytest
from conftest import DATA, DOUBLE, md_run, refusal, results, series
from test_formats import change

ELASTIC = 'ensemble = "minimize"; steps = 1000; measure = { elastic = {}; };'
OPEN = "periodic = [true, true, false];"


def graphene(strain=0):
    atoms = ase.build.graphene(a=2.492049, vacuum=10)
    atoms = ase.build.make_supercell(atoms, [[3, 0, 0], [2, 4, 0], [0, 0, 1]])
    atoms.set_cell(atoms.cell * [1 + strain, 1, 1], scale_atoms=True)
    atoms.pbc = True
    return atoms


def config(atoms, stage, structure=""):
    atoms.write("in.xyz")
    return (
        f'structure = {{ file = "in.xyz"; {structure} }}; stages = ( {{ name = "s"; {stage} }} );'
    )


def straddling():
    atoms = graphene()
    atoms.cell[2] = [3, 1, 12]
    atoms.positions[:, 2] = 0
    atoms.positions[::2] += atoms.cell[2]
    return atoms


def upright():
    atoms = graphene()
    atoms.positions = atoms.positions[:, [0, 2, 1]]
    atoms.cell = atoms.cell[[0, 2, 1]][:, [0, 2, 1]]
    return atoms


@pytest.mark.parametrize("build", [graphene, straddling, upright])
def test_a_sheet_has_its_stiffness(build):
    assert not md_run(config(build(), ELASTIC)).stderr
    assert results("s")["c11"] == pytest.approx(1063.8, abs=0.2)
    assert results("s")["c11_2d"] == pytest.approx(356.38, abs=0.1)


def test_a_sheet_that_straddles_the_boundary_has_its_phonons():
    path = 'path = ( { label = "G"; q = [0, 0, 0]; } ); mesh = [1, 1, 1];'
    found = []
    for atoms in (graphene(), straddling()):
        md_run(config(atoms, f"steps = 0; measure = {{ phonons = {{ {path} }}; }};"))
        found.append(results("s")["frequencies_at_G"])
    assert found[1] == pytest.approx(found[0], abs=0.02)


@pytest.mark.parametrize(
    "method", ["hnemd = { drive = [1e-5, 0.0, 0.0]; }", "green_kubo = { correlation_time = 20; }"]
)
def test_a_sheet_has_its_conductivity(method):
    stage = f'ensemble = "nvt"; temperature = 300; steps = 200; measure = {{ {method}; }};'
    found = []
    for structure in ("", OPEN):
        text = config(graphene(), stage, structure) + "velocities = { temperature = 300; };"
        assert "vacuum" not in md_run(text, *DOUBLE).stderr
        found.append([results("s")[name] for name in ("kappa", "thickness", "stress_xx")])
    assert found[0] == pytest.approx(found[1], rel=1e-6)


@pytest.mark.parametrize("thickness", [3.35, 5])
def test_the_thickness_is_used(thickness):
    md_run(config(graphene(0.02), "steps = 0;", f"thickness = {thickness};"))
    assert series("stress")[0, 0, 0] == pytest.approx(21.278 * 3.35 / thickness, rel=1e-3)


def test_a_stress_target_refers_to_the_thickness():
    md_run(config(graphene(), 'ensemble = "minimize"; stress = { xx = 10; }; steps = 1000;'))
    cell = series("cell")
    assert cell[-1, 0, 0] / cell[0, 0, 0] - 1 == pytest.approx(10 / 1063.8, rel=0.05)
    assert cell[-1, 2, 2] == 20


def test_a_bilayer_is_two_layers_thick():
    atoms, top = graphene(), graphene()
    top.translate([0, 0, 3.35])
    assert "thickness of 6.7 " in md_run(config(atoms + top, ELASTIC)).stderr
    assert results("s")["c11"] == pytest.approx(1063.8, abs=0.2)
    assert "vacuum" not in md_run(config(atoms + top, ELASTIC, "thickness = 6.7;")).stderr


def test_a_tube_in_a_box_takes_its_volume():
    tube = ase.build.nanotube(5, 5, length=2, bond=1.45, vacuum=6)
    md_run(config(tube, ELASTIC, "volume = 360;"))
    expected = results("s")
    tube.pbc = True
    assert not md_run(config(tube, ELASTIC, "volume = 360;")).stderr
    for name in ("c33", "c33_2d"):
        assert results("s")[name] == pytest.approx(expected[name], rel=1e-4)
    assert "vacuum along a, b" in md_run(config(tube, ELASTIC)).stderr
    assert "structure.thickness" in refusal(config(tube, ELASTIC, "thickness = 3;"))


def test_a_ribbon_in_a_box_gets_a_warning():
    ribbon = ase.build.graphene_nanoribbon(2, 2, type="zigzag", vacuum=6)
    ribbon.pbc = [True, False, True]
    assert "Set structure.volume" in md_run(config(ribbon, ELASTIC)).stderr


@pytest.mark.parametrize("height", [2.2, 3.35, 4.0, 4.5])
def test_a_box_too_low_for_a_vacuum_gets_a_warning(height):
    atoms = graphene()
    atoms.cell[2] = [0, 0, height]
    atoms.pbc = True
    assert "images of one sheet" in md_run(config(atoms, "steps = 0;")).stderr


def test_a_solid_has_no_vacuum():
    graphite = ase.io.read(DATA / "reference/pairs/graphite.tersoff+lj.xyz")
    stage = 'ensemble = "npt"; temperature = 10; thermostat = "langevin"; steps = 10;'
    for atoms, name in ((graphite, "erhart-albe-2005"), (ase.build.bulk("Si"), "tersoff-1988")):
        potential = ("--set", f"potential.tersoff={name}")
        assert "vacuum" not in md_run(config(atoms, stage), *potential).stderr
        ignored = md_run(config(atoms, "steps = 0;", "thickness = 3.35;"), *potential).stderr
        assert "structure.thickness has no effect" in ignored
        assert "structure.volume" in refusal(config(atoms, stage, "volume = 9;"), *potential)


def test_a_checkpoint_that_counted_the_vacuum_keeps_its_volume():
    text = config(graphene(0.02), "steps = 1;") + "output = { thermo_every = 1; };"
    md_run(text, "--set", "stages.[0].steps=3")
    right = series("stress")[:, 0, 0]
    md_run(text)
    change("stage/volume_per_size", np.zeros_like)
    change("stage/axis_is_left_out_of_volume", np.zeros_like)
    for steps in (2, 3):
        warning = md_run(text, "--resume", "--set", f"stages.[0].steps={steps}").stderr
        assert "conductivities by 5.97" in warning
        assert series("stress")[-1, 0, 0] == pytest.approx(right[steps] * 3.35 / 20)
