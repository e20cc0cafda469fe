"""Thermostats and NPT sample what they should, and conserve energy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BOLTZMANN, DOUBLE, long_run, md_run, refusal, results, series, sheet

THERMOSTATS = ["nose-hoover", "bussi", "langevin"]
GPA = 160.2176634  # in 1 eV/angstrom^3


def block_estimate(values, statistic=np.mean, blocks=32):
    """A statistic of the whole series, and its standard error from blocks."""
    parts = [statistic(part) for part in np.array_split(values, blocks)]
    return statistic(values), np.std(parts, ddof=1) / np.sqrt(blocks)


def assert_agrees(found, error, expected, largest_relative_error):
    assert error < largest_relative_error * abs(expected)
    assert abs(found - expected) < 3 * error


@long_run
@pytest.mark.parametrize("thermostat", THERMOSTATS)
@pytest.mark.parametrize(("shape", "lost"), [("sheet", 3), ("flake", 6)])
def test_the_kinetic_energy_is_canonical(thermostat, shape, lost):
    # 32 atoms: one degree of freedom more or less is 1%.
    stage = f'ensemble = "nvt"; temperature = 300; thermostat = "{thermostat}"; coupling_time = 20;'
    config = sheet([4, 2], f"{{ {stage} steps = 20000; }}, {{ {stage} steps = 600000; }}")
    arguments = ["--set", "output.thermo_every=40", "--set", "timestep=0.5"]
    if shape == "flake":
        arguments += ["--set", "structure.periodic=[false,false,false]"]
        arguments += ["--set", "timestep=0.25"]
    md_run(config, *arguments)
    dof = 96 - (3 if thermostat == "langevin" else lost)  # its noise turns a flake
    kinetic, thermal = series("kinetic_energy")[500:], BOLTZMANN * 300
    assert_agrees(*block_estimate(kinetic), dof * thermal / 2, 0.005)
    assert_agrees(*block_estimate(kinetic, np.var), dof * thermal**2 / 2, 0.05)
    assert np.allclose(series("temperature")[500:], 2 * kinetic / dof / BOLTZMANN)


def areas_at(stress, thermostat):
    stage = (
        f'ensemble = "npt"; temperature = 300; thermostat = "{thermostat}"; barostat_time = 100; '
        f"stress = {{ xx = {stress}; yy = {stress}; }};"
    )
    md_run(
        sheet([4, 2], f"{{ {stage} steps = 5000; }}, {{ {stage} steps = 300000; }}"),
        *("--set", "output.thermo_every=20"),
    )
    stress_found = results("stage2")["stress_xx"], results("stage2")["stress_xx_error"]
    assert abs(stress_found[0] - stress) < 4 * stress_found[1] + 0.1  # kT / V is 0.015 GPa
    return np.linalg.det(series("cell")[250:, :2, :2])


@long_run
@pytest.mark.parametrize("thermostat", THERMOSTATS)
def test_the_area_fluctuates_as_it_yields(thermostat):
    low, middle, high = (areas_at(stress, thermostat) for stress in (3.0, 5.0, 7.0))
    (a, a_error), (b, b_error) = block_estimate(low), block_estimate(high)
    slope, slope_error = (b - a) / 4, np.hypot(a_error, b_error) / 4
    variance, variance_error = block_estimate(middle, np.var)
    per_variance = 3.35 / GPA / (BOLTZMANN * 300)
    error = np.hypot(slope_error, per_variance * variance_error)
    assert_agrees(per_variance * variance, error, slope, 0.1)


def drift(stage, timestep, picoseconds):
    """Of the conserved energy in eV/atom, between the means of the run's first and last tenths."""
    steps = round(1000 * picoseconds / timestep)
    warm = '{ ensemble = "npt"; temperature = 300; thermostat = "langevin"; steps = 3000; }'
    stages = f"{warm}, {{ {stage} temperature = 300; timestep = {timestep}; steps = {steps}; }}"
    md_run(sheet([8, 5], stages), *DOUBLE, "--set", "output.thermo_every=10")
    tenths = np.array_split(series("conserved_energy")[301:] / 160, 10)
    return tenths[-1].mean() - tenths[0].mean()


@long_run
@pytest.mark.parametrize(
    "stage",
    [
        'ensemble = "nvt";',
        'ensemble = "npt";',
        'ensemble = "npt"; stress = { xx = 10; yy = 0; xy = 2; };',
    ],
)
def test_nose_hoover_conserves_its_energy(stage):
    assert abs(drift(stage, 1.0, 100)) < 1e-4


@long_run
@pytest.mark.parametrize("thermostat", ["bussi", "langevin"])
def test_a_stochastic_drift_falls_with_the_timestep(thermostat):
    def wandering(timestep):
        """It is a random walk, so this is its usual stride in a picosecond."""
        drift(f'ensemble = "nvt"; thermostat = "{thermostat}"; coupling_time = 20;', timestep, 40)
        means = [part.mean() for part in np.array_split(series("conserved_energy")[301:], 40)]
        return np.sqrt(np.mean(np.diff(means) ** 2))

    assert wandering(0.5) < wandering(1.0) / 2.5  # second order would give 4


@pytest.mark.parametrize("thermostat", THERMOSTATS)
def test_a_ramp_is_followed(thermostat):
    stage = (
        f'{{ ensemble = "nvt"; thermostat = "{thermostat}"; temperature = 300; '
        "final_temperature = 900; coupling_time = 20; steps = 4000; }"
    )
    md_run(sheet([12, 8], stage), "--set", "output.thermo_every=10")
    slope, start = np.polyfit(np.linspace(0, 1, 401), series("temperature"), 1)
    assert start == pytest.approx(300, abs=20)
    assert slope == pytest.approx(600, abs=40)


def test_langevin_holds_the_momentum_at_zero():
    stage = '{ ensemble = "nvt"; thermostat = "langevin"; temperature = 300; steps = 500; }'
    config = sheet([5, 3], stage, structure="isotope = { mass = 20; fraction = 0.5; };")
    md_run(config, *DOUBLE, "--set", "output.trajectory_every=100")
    with h5py.File("run.h5md") as file:
        group = file["particles/trajectory"]
        assert np.abs(group["mass"][:] @ group["velocity/value"][:]).max() < 1e-12


def test_atoms_at_rest_are_warmed():
    config = sheet([5, 3], '{ ensemble = "nvt"; temperature = 300; steps = 3000; }', warm=False)
    assert "Maxwell velocities" in md_run(config).stderr
    assert results("stage1")["temperature"] == pytest.approx(300, rel=0.1)


def test_npt_leaves_the_vacuum_alone_and_positions_continuous():
    stage = '{ ensemble = "npt"; temperature = 300; stress = { xx = 20; yy = 0; }; steps = 1000; }'
    stages = f"{stage}, {{ steps = 10; }}"
    every_step = ("--set", "output.trajectory_every=1", *DOUBLE)
    md_run(sheet([5, 3], "{ steps = 0; }"), "--set", "output.structure=sheet.xyz")
    text, found = Path("sheet.xyz").read_text(), []
    for height in (20, 90):
        Path("in.xyz").write_text(text.replace(' 0 0 20"', f' 0 0 {height}"'))
        md_run(f'structure = {{ file = "in.xyz"; }}; stages = ( {stages} );', *every_step)
        with h5py.File("run.h5md") as file:
            edges = file["particles/trajectory/box/edges/value"][:]
            found.append(file["particles/trajectory/position/value"][:])
        assert (edges[:, 2] == [0, 0, height]).all()
        assert edges[-1, 0, 0] > 1.01 * edges[0, 0, 0]
    assert (found[0] == found[1]).all()
    assert np.abs(np.diff(found[0], axis=0)).max() < 0.05


def test_a_periodic_vacuum_is_not_scaled():
    config = sheet([5, 3], '{ ensemble = "npt"; temperature = 300; steps = 200; }')
    closed = ("--set", "structure.periodic=[true,true,true]")
    assert "periodic across a vacuum" in md_run(config, *closed).stderr
    assert (series("cell")[:, 2, 2] == 20).all()
    assert "vacuum" in refusal(config, *closed, "--set", "stages.[0].stress.zz=0")


def test_a_cell_that_runs_away_is_named():
    stage = '{ ensemble = "npt"; temperature = 300; stress = { xx = 1000; }; steps = 1e5; }'
    message = md_run(sheet([5, 3], stage), "--set", "timestep=0.1", status=1).stderr
    assert "cell has run away" in message


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('ensemble = "nvt";', "a thermostat needs 'temperature'"),
        ("temperature = 300;", 'temperature: does not apply to the ensemble "nve"'),
        ('ensemble = "nvt"; temperature = 0;', "cannot hold 0 K"),
        ('ensemble = "nvt"; temperature = 9; coupling_time = 2;', "too short for a timestep of 1"),
        ('ensemble = "nvt"; temperature = 9; timestep = 20;', "coupling_time: 100 fs is too short"),
        ('ensemble = "npt"; temperature = 9; barostat_time = 20;', "too short for a timestep"),
        ('ensemble = "nvt"; temperature = 9; stress = { xx = 0; };', "does not apply"),
        ('ensemble = "npt"; temperature = 9; stress = { zz = 0; };', "z, which is an open axis"),
        ('ensemble = "npt"; temperature = 9; stress = { xz = 0; };', "z, which is an open axis"),
        ('ensemble = "minimize"; timestep = 0.5;', "chooses its own"),
        ('ensemble = "minimize"; cell = false; stress = { xx = 1; };', "needs 'cell'"),
    ],
)
def test_bad_ensembles(keys, expected):
    assert expected in refusal(sheet([5, 3], f"{{ steps = 10; }}, {{ {keys} steps = 10; }}"))
