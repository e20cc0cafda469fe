"""Minimisation, loading, elastic constants and phonons, against the values in data/README.md."""

import ase.io
import h5py
import numpy as np
import pytest
from conftest import DATA, DOUBLE, from_file, long_run, md_run, refusal, results, series, sheet

RELAX = 'ensemble = "minimize"; cell = true; tolerance = 1e-7; steps = 5000;'
PRIMITIVE = 'shape = "primitive";'
TENSION = {"x": [46.72, 81.18, 104.94, 120.00], "y": [46.19, 79.99, 103.11, 113.25]}  # GPa
PHONONS = {
    "G": [0, 0, 0, 39.05, 50.63, 50.63],
    "M": [13.02, 23.78, 26.04, 40.86, 41.26, 47.35],
    "K": [19.53, 19.53, 35.60, 35.60, 35.67, 50.05],
}


def at_rest(cells, keys, structure=""):
    return sheet(cells, f'{{ name = "s"; {keys} }}', structure=structure, warm=False)


@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_the_lattice_at_0_k(backend):
    keys = RELAX + "measure = { elastic = {}; phonons = {}; };"
    config = at_rest([1, 1], keys, PRIMITIVE + "bond = 1.40;")
    printed = md_run(config, *DOUBLE, "--backend", backend).stdout
    found = results("s")
    assert found["converged"] == 1
    assert found["bond"] == pytest.approx(1.438785, abs=1e-5)
    assert found["potential_energy"] == pytest.approx(-7.97770186, abs=1e-8)
    assert found["c11_2d"] == pytest.approx(356.38, rel=2e-3)
    assert found["c12_2d"] == pytest.approx(23.17, rel=2e-3)
    assert found["c66"] == pytest.approx((found["c11"] - found["c12"]) / 2, rel=1e-4)
    for point, expected in PHONONS.items():
        assert found[f"frequencies_at_{point}"] == pytest.approx(expected, abs=0.05)
    assert found["dispersion"].shape == (151, 6)
    assert found["path_distance"][50] == pytest.approx(2 * np.pi / 3 / 1.438785)
    assert np.trapezoid(found["dos"], found["dos_frequency"]) == pytest.approx(3, rel=1e-4)
    assert "c11_2d" in printed


def test_a_larger_cell_folds_the_dispersion():
    path = 'path = ( { label = "zone/centre"; q = [0, 0, 0]; } ); mesh = [2, 2, 1];'
    md_run(at_rest([3, 3], f"steps = 0; measure = {{ phonons = {{ {path} }}; }};", PRIMITIVE))
    folded = results("s")["frequencies_at_zone%2Fcentre"]
    for frequency in PHONONS["G"] + PHONONS["K"]:
        assert np.abs(folded - frequency).min() < 0.05


def test_a_tube_has_four_free_motions():
    structure = 'shape = "tube"; chirality = [5, 5]; length = 1; volume = 180;'
    keys = RELAX + "measure = { elastic = {}; phonons = { points = 2; mesh = [1, 1, 4]; }; };"
    md_run(at_rest([1, 1], keys, structure).replace("cells = [1, 1];", ""), *DOUBLE)
    found = results("s")
    assert (np.abs(found["frequencies_at_G"]) < 0.05).sum() == 4
    assert found["youngs_modulus_2d"] == pytest.approx(355, rel=0.05)


def test_diamond_is_cubic():
    config = from_file(DATA / "structures/diamond_primitive.xyz")
    stage = f"stages=({{ {RELAX} measure = {{ elastic = {{}}; }}; }})"
    md_run(config, *DOUBLE, "--set", stage, "--set", "potential.tersoff=erhart-albe-2005")
    found = results("stage1")  # Erhart and Albe's table
    assert [found["c11"], found["c12"], found["c44"]] == pytest.approx([1082, 127, 635], rel=0.02)
    assert found["c33"] == pytest.approx(found["c11"], rel=1e-4)


@pytest.mark.parametrize("axis", TENSION)
@pytest.mark.parametrize("structure", ["", PRIMITIVE])
def test_quasi_static_tension(axis, structure):
    keys = RELAX + f'tension = {{ axis = "{axis}"; strain = 0.2; increments = 20; }};'
    md_run(at_rest([1, 1], keys, structure), *DOUBLE)
    found = results("s")
    assert found["strain"] == pytest.approx(np.linspace(0, 0.2, 21), abs=1e-9)
    assert found["nominal_stress"][5::5] == pytest.approx(TENSION[axis], rel=2e-3)
    assert found["nominal_stress_2d"] == pytest.approx(0.335 * found["nominal_stress"])
    lateral = 1 + found["lateral_strain"]
    assert found["true_stress"] == pytest.approx(found["nominal_stress"] / lateral)
    assert found["modulus_2d"] == pytest.approx(354.9, rel=0.005)
    assert found["poisson_ratio"] == pytest.approx(0.065, abs=0.005)
    assert (found["converged"], found["fractured"]) == (1, 0)


@pytest.mark.parametrize(
    ("keys", "modulus"),
    [
        ('ensemble = "minimize"; steps = 2000; shear = { strain = 0.02; };', 166.6),
        ("steps = 4000; shear = { rate = 5e-6; };", 166.6),
        ("steps = 4000; tension = { rate = 5e-6; };", 356.4),
        (
            'ensemble = "npt"; temperature = 0; thermostat = "langevin"; barostat_time = 100; '
            "coupling_time = 1000; steps = 20000; tension = { rate = 2e-6; };",
            354.9,
        ),
    ],
)
def test_moduli_by_loading(keys, modulus):
    md_run(at_rest([3, 2], keys), *DOUBLE)
    assert results("s")["modulus_2d"] == pytest.approx(modulus, rel=0.003)
    assert np.ptp(series("conserved_energy")) < 1e-5


PULL = (
    '{ name = "s"; ensemble = "nvt"; temperature = 300; timestep = 0.1; steps = 150000; '
    "tension = { rate = 3e-5; stop_after_fracture = true; }; }, { steps = 7; }"
)


@long_run
def test_a_run_stops_after_fracture():
    config = sheet([6, 4], PULL) + "potential = { inner_cutoff = 2.0; };"
    assert "past the inner cutoff" not in md_run(config).stderr
    found = results("s")
    assert found["fractured"] == 1
    assert found["strength"] == found["nominal_stress"].max()
    assert 100 < found["strength"] < 125
    assert 0.15 < found["failure_strain"] < 0.3
    with h5py.File("run.h5md") as file:
        last = file["thermo/temperature/step"][-1]
        assert last == file["particles/trajectory/position/step"][-1]
    assert (last - 7) * 3e-6 == pytest.approx(found["strain"][-1], abs=5e-4)


@long_run
def test_along_armchair_the_strength_is_the_first_peak():
    config = sheet([6, 4], PULL) + "potential = { inner_cutoff = 2.0; };"
    assert "rose again" in md_run(config, "--set", "stages.[0].tension.axis=y").stderr
    assert results("s")["strength"] == pytest.approx(110, abs=5)


@long_run
def test_a_cutoff_artefact_gets_a_warning():
    assert "set potential.inner_cutoff = 2" in md_run(sheet([6, 4], PULL)).stderr
    assert results("s")["strength"] > 150


def test_a_vacancy_relaxes_and_says_so():
    config = at_rest([6, 4], 'ensemble = "minimize"; steps = 20;', "vacancies = 0.01;")
    assert "did not converge" in md_run(config).stderr
    assert results("s")["converged"] == 0
    md_run(
        config,
        "--set",
        "stages.[0].steps=1e5",
        "--set",
        "output.structure=out.xyz",
        "--set",
        'output.structure_columns=["force"]',
    )
    assert results("s")["converged"] == 1
    assert np.linalg.norm(ase.io.read("out.xyz").get_forces(), axis=1).max() <= 1.001e-4
    assert series("potential_energy")[-1] < series("potential_energy")[0] - 0.1


def test_velocities_wait_for_the_minimiser():
    stages = '{ ensemble = "minimize"; steps = 100; }, { steps = 1; timestep = 0.01; }'
    md_run(sheet([6, 4], stages))
    assert series("temperature")[-2:] == pytest.approx([0, 600], abs=0.1)
    assert np.ptp(series("conserved_energy")) < 1e-4


def test_indentation_finds_about_the_tensile_modulus():
    keys = (
        'ensemble = "nvt"; temperature = 0; thermostat = "langevin"; coupling_time = 1000; '
        "steps = 8000; "
        "indent = { radius = 5; membrane = 30; speed = 7e-4; poisson_ratio = 0.065; };"
    )
    md_run(at_rest([26, 15], keys))
    found = results("s")
    assert found["modulus_2d"] == pytest.approx(355, rel=0.3)  # the fit is for a point on a film
    assert found["peak_depth"] == pytest.approx(5.6, abs=0.5)
    work = np.trapezoid(found["force"], found["depth"]) / 1.602176634
    stored = series("potential_energy")[-1] - series("potential_energy")[0]
    assert stored < work < 1.3 * stored
    assert np.ptp(series("conserved_energy")) < 0.01 * work


def test_a_stage_name_stays_text():
    md_run(sheet([3, 2], '{ name = "a/b %s é"; ensemble = "minimize"; steps = 1; }'))
    assert results("a%2Fb %25s é")["converged"] == 1


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('tension = { axis = "z"; rate = 1e-6; };', "z, which is an open axis"),
        ("tension = {};", "loading needs 'rate'"),
        ("tension = { rate = 0; };", "must not be 0"),
        ("tension = { rate = 1e9; };", "over the limit"),
        ("tension = { rate = -1e-2; };", "the strain would reach -1"),
        ("tension = { strain = 0.1; };", 'does not apply to the ensemble "nve"'),
        ("tension = { rate = 1e-6; }; shear = { rate = 1e-6; };", "conflicting settings"),
        (
            'ensemble = "npt"; temperature = 9; stress = { xx = 1; }; tension = { rate = 1e-6; };',
            "conflicting settings for one axis",
        ),
        ("indent = { radius = 5; speed = 1e-4; };", "needs 'membrane'"),
        ("indent = { radius = 5; speed = 1e-4; membrane = 500; };", "no atom is clamped"),
        ('measure = { phonons = { path = ( { label = "A"; q = [0, 0, 1]; } ); }; };', "open axis"),
    ],
)
def test_bad_loading(keys, expected):
    assert expected in refusal(at_rest([5, 3], keys + " steps = 100;"))


def test_bad_cutoff_and_sizes():
    config = at_rest([30, 20], "steps = 0; measure = { phonons = {}; };")
    assert "over the limit of 1000" in refusal(config)
    assert "switching region" in refusal(config, "--set", "potential.inner_cutoff=2.1")
    ribbon = at_rest([5, 3], "steps = 9; tension = { rate = 1e-6; };", 'shape = "zigzag-ribbon";')
    assert "needs structure.volume" in refusal(ribbon)
