"""Graphene at 0 K with REBO and AIREBO, by md-run's own stages, against the values of LAMMPS.

Each tolerance is one unit of the reference's last digit.
"""

import ase.build
import ase.io
import numpy as np
import pytest
from conftest import DOUBLE, long_run, md_run, results, sheet

POTENTIALS = {
    "rebo": 'potential = { rebo = "brenner-2002"; };',
    "airebo": 'potential = { airebo = "stuart-2000"; };',
    "airebo-m": 'potential = { airebo = "oconnor-2015"; };',
}
BOND = {"rebo": 1.420390, "airebo": 1.396751}
ENERGY = {"rebo": -7.3949973, "airebo": -7.4265838}
PRIMITIVE = 'shape = "primitive";'
ACCELERATION = 9.648533e-3  # angstrom/fs^2, from 1 eV/angstrom on 1 amu


def relax(keys):
    return f'{{ name = "s"; ensemble = "minimize"; steps = 20000; keep_flat = true; {keys} }}'


def relaxed(name, cells, keys, structure="", extra=""):
    config = sheet(cells, relax(keys), structure, warm=False) + POTENTIALS[name] + extra
    assert md_run(config, *DOUBLE).stderr == ""
    return results("s")


@pytest.mark.parametrize(
    ("name", "c11", "c12", "rigidity"),
    [("rebo", 289, 114, 1.40), ("airebo", 321, 117, 0.97), ("airebo-m", 320, 116, 0.98)],
)
def test_the_lattice_and_its_stiffness(name, c11, c12, rigidity):
    """A long flexural wave has omega^2 = rigidity q^4 / density."""
    path = '( { label = "G"; q = [0.0, 0.0, 0.0]; }, { label = "q"; q = [0.01, 0.0, 0.0]; } )'
    phonons = f"phonons = {{ points = 1; mesh = [1, 1, 1]; path = {path}; }};"
    keys = f"cell = true; tolerance = 1e-8; measure = {{ elastic = {{}}; {phonons} }};"
    found = relaxed(name, [1, 1], keys, PRIMITIVE + "bond = 1.41;")
    if name in BOND:
        assert found["bond"] == pytest.approx(BOND[name], abs=1e-6)
        assert found["potential_energy"] == pytest.approx(ENERGY[name], abs=1e-7)
    assert [found["c11_2d"], found["c12_2d"]] == pytest.approx([c11, c12], abs=1)
    omega = 2 * np.pi * found["frequencies_at_q"][0] / 1000
    density = 12.011 / (0.75 * np.sqrt(3) * found["bond"] ** 2) / ACCELERATION
    q = found["path_distance"][-1]
    assert omega**2 * density / q**4 == pytest.approx(rigidity, abs=0.01)


@pytest.mark.parametrize("name", ["rebo", "airebo"])
def test_phonons_lose_no_force_constant(name):
    """Only the whole set leaves three modes at rest. The bonds are stretched into the switching
    region, where the force constants reach furthest."""
    stage = '{ name = "s"; steps = 0; measure = { phonons = { points = 1; mesh = [1, 1, 1]; }; }; }'
    md_run(sheet([1, 1], stage, PRIMITIVE + "bond = 1.78;", warm=False) + POTENTIALS[name])
    assert np.sort(np.abs(results("s")["frequencies_at_G"]))[:3] == pytest.approx(0, abs=0.03)


@long_run
@pytest.mark.parametrize(
    ("name", "defect", "atoms", "energy"),
    [
        ("rebo", "vacancies = 0.004;", 239, 7.52),
        ("rebo", "stone_wales = 1;", 240, 5.57),
        ("airebo", "vacancies = 0.004;", 239, 7.65),
        ("airebo", "stone_wales = 1;", 240, 6.23),
    ],
)
def test_the_energy_of_a_defect(name, defect, atoms, energy):
    """This seed turns a bond that lay along y. A slanted one costs 0.2 eV less in this cell."""
    found = relaxed(name, [10, 6], "tolerance = 1e-2;", defect, "seed = 6;")
    assert atoms * (found["potential_energy"] - ENERGY[name]) == pytest.approx(energy, abs=0.01)


@pytest.mark.parametrize(
    ("name", "axis", "stresses"),
    [
        ("rebo", "x", [29.38, 55.16, 75.21]),
        ("rebo", "y", [34.31, 62.54, 80.92]),
        ("airebo", "x", [33.03, 61.50, 83.36]),
        ("airebo", "y", [38.22, 69.12, 88.85]),
    ],
)
def test_quasi_static_tension(name, axis, stresses):
    load = f'tension = {{ axis = "{axis}"; strain = 0.12; increments = 3; }};'
    found = relaxed(name, [1, 1], "cell = true; tolerance = 1e-6;" + load)
    assert found["nominal_stress"][1:] == pytest.approx(stresses, abs=0.01)


@pytest.mark.parametrize(("shift", "spacing", "binding"), [(1, 3.392, -23.61), (0, 3.416, -23.22)])
def test_the_airebo_bilayer(shift, spacing, binding):
    """The layers stay flat to 1e-4 angstrom, so they are as good as rigid."""
    atoms = ase.build.graphene(a=np.sqrt(3) * BOND["airebo"])
    upper = atoms.copy()
    upper.translate(shift * (atoms.positions[1] - atoms.positions[0]) + [0, 0, 3.3])
    ase.io.write("in.xyz", atoms + upper)
    config = f'structure = {{ file = "in.xyz"; }}; stages = ( {relax("tolerance = 1e-6;")} );'
    config += POTENTIALS["airebo"] + 'output = { structure = "end.xyz"; };'
    assert md_run(config, *DOUBLE).stderr == ""
    heights = ase.io.read("end.xyz").positions[:, 2]
    assert heights[2:] - heights[:2] == pytest.approx(spacing, abs=0.001)
    found = 1000 * (results("s")["potential_energy"] - ENERGY["airebo"])
    assert found == pytest.approx(binding, abs=0.01)
