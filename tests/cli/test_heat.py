"""The heat current, the three ways to a conductivity, and their spectra."""

import shutil

import h5py
import numpy as np
import pytest
from conftest import BOLTZMANN, DOUBLE, long_run, md_run, refusal, results, series, sheet

KAPPA = 1.602176634e6  # W/(m K) in 1 eV/(angstrom fs K)
NVT = 'name = "s"; ensemble = "nvt"; temperature = 300;'
WARM = '{ ensemble = "nvt"; thermostat = "langevin"; temperature = 300; steps = 2000; }, '
ISOTOPES = "isotope = { mass = 60; fraction = 0.5; };"  # scatters so much that picoseconds do
EVERY_STEP = ("--set", "output.thermo_every=1", "--set", "output.heat_current=true")
AREA = 3 * 3**0.5 * 1.43878513**2  # of a four-atom cell


def hnemd(drive, more=""):
    return f"measure = {{ hnemd = {{ drive = [0.0, {drive}, 0.0]; }}; {more} }};"


def test_the_current_is_the_rate_of_the_energys_first_moment():
    config = sheet([4, 3], "{ steps = 300; }, { steps = 2; timestep = 0.001; }", ISOTOPES)
    fields = 'output.fields=["position","velocity","energy"]'
    settings = (
        "structure.periodic=[false,false,false]",
        "timestep=0.25",
        "output.trajectory_every=1",
    )
    md_run(
        config, *DOUBLE, *EVERY_STEP, *(word for s in (*settings, fields) for word in ("--set", s))
    )
    with h5py.File("run.h5md") as file:
        atoms = file["particles/trajectory"]
        r, v, energy = (atoms[f"{name}/value"][-3:] for name in ("position", "velocity", "energy"))
        energy += atoms["mass"][:] * (v**2).sum(axis=2) / 2 * 103.642696526
    moment = np.einsum("tia,ti->ta", r, energy)
    current = series("heat_current")[-2]
    assert np.abs(current).min() > 1e-3
    assert current + energy[1] @ v[1] == pytest.approx((moment[2] - moment[0]) / 0.002, abs=1e-6)


def test_hnemd_is_the_mean_current():
    message = md_run(
        sheet([5, 3], f"{{ {NVT} steps = 90; {hnemd(1e-3)} }}"), *DOUBLE, *EVERY_STEP
    ).stderr
    found = results("s")
    per_current = KAPPA / (found["temperature"] * 15 * AREA * 3.35 * 1e-3)
    for name, column in (
        ("kappa", "heat_current"),
        ("kappa_out_of_plane", "heat_current_out_of_plane"),
    ):
        assert found[name] == pytest.approx(per_current * series(column)[1:, 1].mean(), rel=0.02)
    assert found["kappa_in_plane"] + found["kappa_out_of_plane"] == pytest.approx(found["kappa"])
    assert found["running_kappa"][-1] == pytest.approx(found["kappa"])
    assert (found["time"][-1], found["thickness"]) == (90, 3.35)
    assert 0 < found["kappa_error"] < np.inf
    assert "too short" in message


def test_green_kubo_is_the_integral_of_the_correlation():
    measure = "measure = { green_kubo = { correlation_time = 100; lags = 20; }; };"
    md_run(sheet([5, 3], f'{{ name = "s"; steps = 2000; {measure} }}'), *DOUBLE, *EVERY_STEP)
    current = series("heat_current")[1:, :2].reshape(400, 5, 2).mean(axis=1)
    correlation = [(current[lag:] * current[: 400 - lag]).mean() for lag in range(21)]
    temperature = series("temperature")[5::5].mean()
    expected = (
        KAPPA * np.trapezoid(correlation, dx=5) / (BOLTZMANN * temperature**2 * 15 * AREA * 3.35)
    )
    found = results("s")
    assert found["autocorrelation"] == pytest.approx(correlation, rel=1e-6)
    assert found["kappa"] == pytest.approx(expected, rel=1e-6)
    assert found["kappa"] == pytest.approx((found["kappa_xx"] + found["kappa_yy"]) / 2)
    assert found["time"] == pytest.approx(np.arange(21) * 5)


@long_run
def test_hnemd_and_green_kubo_agree_and_the_error_is_honest():
    stage = WARM + f"{{ {NVT} steps = 40000; {hnemd(2e-3)} }}"
    config = sheet([6, 4], stage, ISOTOPES)
    md_run(sheet([6, 4], "{ steps = 0; }", ISOTOPES), "--set", "output.structure=isotopes.xyz")
    config = 'structure = { file = "isotopes.xyz"; };\n' + config.split("\n", 1)[1]
    md_run(config + "replicas = 32; output = { thermo_every = 0; trajectory_every = 0; };")
    by_hnemd = results("s")
    with h5py.File("run.h5md") as file:
        errors = [file["replica_results/s/kappa_error"][()]]
    errors += [results("s", f"run.{k}.h5md")["kappa_error"] for k in range(1, 32)]
    ratio = np.std(by_hnemd["kappa_replicas"], ddof=1) / np.sqrt(np.mean(np.square(errors)))
    assert 1 / 1.5 < ratio < 1.5

    measure = "stages.[1].measure={ green_kubo = { correlation_time = 5000; lags = 50; }; }"
    md_run(config + "replicas = 8;", "--set", measure, "--set", "stages.[1].steps=250000")
    found = results("s")
    error = np.hypot(found["kappa_error"], by_hnemd["kappa_error"])
    assert error < 0.2 * by_hnemd["kappa"]
    assert abs(found["kappa"] - by_hnemd["kappa"]) < 3 * error


def nemd_config(steps, wall=True):
    bath = 'thermostat = "langevin"; temperature'
    settings = f'{{ name = "hot"; {bath} = 400; }}, {{ name = "cold"; {bath} = 200; }}'
    settings += wall * ', { name = "wall"; fixed = true; }'
    stage = f"{{ groups = ( {settings} ); steps = "
    measure = "measure = { nemd = { bins = 12; }; spectrum = {}; };"
    stages = f'{stage} 3000; }}, {stage} {steps}; name = "s"; {measure} }}'
    cold = "[-1.0, 12.5]" if wall else "[8, 21]"
    return sheet([4, 12], stages) + (
        f'groups = ( {{ name = "wall"; y = [47, 60]; }}, {{ name = "cold"; y = {cold}; }},'
        '{ name = "hot"; y = [34, 47]; } );'
    )


def integral(found, name):
    return np.trapezoid(found[name], found["frequency"])


@long_run
def test_nemd_balances_and_its_spectrum_gives_free_paths():
    md_run(nemd_config(102400))
    found = results("s")
    assert found["sink_power"] == pytest.approx(found["source_power"], rel=0.03)
    assert found["current_power"] == pytest.approx(found["source_power"], rel=0.03)
    area = 4 * 3**0.5 * 1.43878513 * 3.35
    conductance = found["source_power"] / area / found["temperature_difference"] * KAPPA * 10
    assert found["conductance"] == pytest.approx(conductance, rel=0.02)
    assert 5 < found["conductance"] < 15
    assert found["source_energy"][-1] == pytest.approx(found["source_power"] * 102400)
    profile = found["profile_temperature"]
    assert profile[0] < profile[5] < profile[10]
    assert integral(found, "conductance_spectrum") == pytest.approx(found["conductance"], rel=0.05)

    shutil.copy("run.h5md", "nemd.h5md")
    spectrum = 'spectrum = { ballistic = "nemd.h5md"; };'
    md_run(sheet([6, 4], WARM + f"{{ {NVT} steps = 102400; {hnemd(3e-3, spectrum)} }}", ISOTOPES))
    by_hnemd = results("s")
    assert integral(by_hnemd, "kappa_spectrum") == pytest.approx(by_hnemd["kappa"], rel=0.05)
    known = np.isfinite(by_hnemd["mean_free_path"])
    paths = 10 * by_hnemd["kappa_spectrum"] / found["conductance_spectrum"]
    assert known.sum() > 30
    assert by_hnemd["mean_free_path"][known] == pytest.approx(paths[known])
    assert (np.diff(by_hnemd["kappa_of_length"]) > 0).all()


@long_run
def test_with_no_wall_heat_takes_both_ways():
    md_run(nemd_config(40000))
    one_way = results("s")["conductance"]
    md_run(nemd_config(40000, wall=False))
    assert results("s")["conductance"] == pytest.approx(one_way, rel=0.25)
    assert "current_power" not in results("s")


def test_the_vibrational_density_has_graphenes_bands():
    md_run(sheet([10, 6], WARM + '{ name = "s"; steps = 4096; measure = { spectrum = {}; }; }'))
    found = results("s")
    assert integral(found, "vdos") == pytest.approx(3)
    assert integral(found, "vdos_out_of_plane") == pytest.approx(1, abs=0.15)
    frequency = found["frequency"]
    assert 45 < frequency[found["vdos_in_plane"].argmax()] < 52
    assert found["vdos_out_of_plane"][frequency > 42].max() < 0.002
    assert "kappa_spectrum" not in found


@long_run
def test_a_stage_stops_at_its_target_error_and_a_strong_drive_is_named():
    stage = WARM + f"{{ {NVT} steps = 1e7; {hnemd(0.02, 'target_error = 0.25;')} }}"
    message = md_run(sheet([4, 2], stage, ISOTOPES)).stderr
    found = results("s")
    assert found["kappa_error"] <= 0.25 * found["kappa"]
    assert found["time"][-1] < 1e6
    assert "too short" not in message
    assert "too strong" not in message
    stage = WARM + f"{{ {NVT} steps = 20000; {hnemd(0.01)} }}"
    assert "too strong for linear response" in md_run(sheet([6, 4], stage)).stderr


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (hnemd(1e-5), 'does not apply to the ensemble "nve"'),
        (NVT + "measure = { hnemd = {}; };", "hnemd needs 'drive'"),
        (NVT + hnemd(0.0), "must not be zero"),
        (NVT + "measure = { hnemd = { drive = [0.0, 0.0, 1e-5]; }; };", "z, which is an open axis"),
        (NVT + hnemd(1e-5, "green_kubo = {};"), "takes one of"),
        (NVT + hnemd(1e-5, 'spectrum = { ballistic = "none.h5md"; };'), "cannot read the results"),
        ("measure = { target_error = 0.1; };", "applies only with"),
        ("measure = { nemd = {}; };", "two groups with baths"),
        ('measure = { spectrum = { group = "g"; }; };', 'has no "g"'),
    ],
)
def test_bad_heat_measurements(keys, expected):
    assert expected in refusal(sheet([5, 3], f"{{ steps = 10; {keys} }}"))
