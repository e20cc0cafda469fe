"""The adaptive timestep, a stage's duration, and the warning that a fixed timestep is too long."""

import random
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import long_run, refusal, results, series, sheet
from resuming import NPT, NVT, STEPS, assert_same, contents, go, stop_at

MASS = {"Ar": 39.948, "He": 4.002602}
KINETIC = 1 / 2 / 9.64853321e-3  # eV, for 1 amu at 1 angstrom/fs
ADAPTIVE = "adaptive = true;"


def axis(name):
    with h5py.File("run.h5md") as file:
        return file[f"thermo/temperature/{name}"][:]


def impact(energy, stage, element="Ar", offset=0.1):
    """An ion flies 7 angstrom, through a resting sheet of 24 atoms, `offset` from one of them."""
    a, b = 1.44 * 3**0.5, 1.44
    basis = np.array([[0, 0], [0, b], [a / 2, 1.5 * b], [a / 2, 2.5 * b]])
    sites = [site + (i * a, j * 3 * b) for i in range(3) for j in range(2) for site in basis]
    speed = (energy / KINETIC / MASS[element]) ** 0.5
    Path("ion.xyz").write_text(
        f'25\nLattice="{3 * a} 0 0 0 {6 * b} 0 0 0 30" pbc="T T F" '
        "Properties=species:S:1:pos:R:3:vel:R:3\n"
        + "".join(f"C {x} {y} 0 0 0 0\n" for x, y in sites)
        + f"{element} {offset} 0 3.5 0 0 {-speed}\n"
    )
    zbl = f'{{ elements = ["C", "{element}"]; zbl = {{ inner = 2.0; outer = 3.0; }}; }}'
    return f"""structure = {{ file = "ion.xyz"; }};
        potential = {{ tersoff = "lindsay-broido-2010"; pairs = ( {zbl} ); }};
        stages = ( {{ duration = {7 / speed}; {stage(speed)} }} );
        output = {{ precision = "double"; thermo_every = 50; }};"""


def energy_handed_over(config, *flags):
    """What the sheet gains. In mixed on a GPU, the ion's own loss has the rounding of its speed."""
    assert go(config, "--overwrite", *flags).stderr == ""
    with h5py.File("run.h5md") as file:
        atoms = file["particles/trajectory"]
        kinetic = KINETIC * atoms["mass"][:-1] @ (atoms["velocity/value"][-1, :-1] ** 2).sum(axis=1)
    potential = series("potential_energy")
    return kinetic + potential[-1] - potential[0]


@pytest.mark.parametrize(
    ("element", "energy", "offset"),
    [("Ar", 100, 0.7), ("Ar", 1e3, 0.3), ("Ar", 1e4, 0), ("Ar", 1e5, 0.1), ("He", 1e5, 0.05)],
)
def test_an_ion_hands_over_what_it_does_at_a_converged_step(element, energy, offset):
    fine = impact(energy, lambda speed: f"timestep = {1e-3 / speed};", element, offset)
    expected = energy_handed_over(fine, "--precision", "double")
    assert expected > 10
    adaptive = impact(energy, lambda _: ADAPTIVE, element, offset)
    assert energy_handed_over(adaptive) == pytest.approx(expected, rel=0.002)
    assert np.ptp(series("conserved_energy")) < 1e-4 * energy + 0.05


def test_a_fixed_timestep_warns_of_an_ion():
    warning = go(impact(1e5, lambda _: "")).stderr
    assert "atom 24 (Ar" in warning
    assert "can jump a collision. Set adaptive = true" in warning


@pytest.mark.parametrize(
    ("temperature", "later"),
    [
        ("60000", "timestep = 4;"),
        ("600", 'groups = ( { name = "one"; velocity = [0.0, 0.0, 0.5]; } );'),
    ],
)
def test_a_later_stage_warns_too(temperature, later):
    short = "{ steps = 1; timestep = 0.1; }"
    config = sheet([5, 3], f"{short}, {short}, {{ steps = 1; {later} }}").replace(
        "600", temperature
    )
    warnings = go(config + 'groups = ( { name = "one"; ids = [7]; } );').stderr
    assert warnings.count("can jump a collision") == 1
    assert 'stage "stage3": atom' in warnings


def test_a_quiet_sheet_keeps_the_full_timestep():
    stage = f'{{ name = "s"; {NPT} steps = 300; %s }}'
    go(sheet([6, 4], stage % ""), "--output", "fixed.h5md")
    go(sheet([6, 4], stage % ADAPTIVE))
    found = contents()
    assert (found["thermo/timestep/value"] == 1).all()
    same = {name: value for name, value in found.items() if "/timestep/" not in name}
    assert_same(same, contents("fixed.h5md"))


def test_a_hot_stage_keeps_its_time_its_ramp_and_its_strain():
    bath = 'thermostat = "langevin"; coupling_time = 10; final_temperature = 1000;'
    hot = NVT.replace("300", "5000") + bath + "tension = { rate = 1e-4; };"
    config = sheet([8, 5], f"{{ {hot} {ADAPTIVE} duration = 400.5; }}, {{ duration = 10; }}")
    printed = go(config + "output = { thermo_every = 1; };").stdout
    time, timestep = axis("time"), series("timestep")
    assert time[-1] == pytest.approx(410.5, abs=1e-10)
    assert len(time) > 1000
    np.testing.assert_allclose(np.diff(time)[:-10], timestep[:-11], rtol=1e-9)
    assert len(set(timestep[:-10])) > 2
    length = series("cell")[:, 0, 0]
    np.testing.assert_allclose(length[:-10] / length[0], 1 + 1e-4 * time[:-10], rtol=1e-9)
    middle = (time > 150) & (time < 250)
    assert series("temperature")[middle].mean() == pytest.approx(3100, rel=0.1)
    lines = [line.split() for line in printed.splitlines() if "%  step" in line]
    assert lines
    for percent, _, step, *_ in lines:
        assert int(percent[:-1]) == pytest.approx(100 * time[int(step)] / 410.5, abs=1.5)


def test_means_are_over_time_and_not_over_steps():
    """The hot start takes most of the steps, but the mean of a ramp is its middle."""
    bath = 'thermostat = "langevin"; coupling_time = 10; final_temperature = 0;'
    stage = f'{{ name = "s"; {NVT.replace("300", "4000")} {bath} {ADAPTIVE} duration = 3000; }}'
    go(sheet([5, 3], stage) + "output = { thermo_every = 10; };")
    assert series("temperature").mean() > 2300
    assert results("s")["temperature"] == pytest.approx(2000, rel=0.1)


@pytest.mark.parametrize(
    "potential", ["", 'potential = { airebo = "stuart-2000"; };', "ion"], ids=["hot", "H", "ion"]
)
def test_a_run_that_stops_at_random_steps_resumes_to_the_same_bits(potential):
    stage = f'{{ name = "s"; {NPT} {ADAPTIVE} duration = 150; tension = {{ rate = 1e-4; }}; }}'
    edges = 'vacancies = 0.02; passivate = "H";' * bool(potential)
    config = sheet([4, 3], f"{stage}, {{ steps = 9; timestep = 0.5; }}", edges) + potential
    config = config.replace("600", "12000") + "output = { thermo_every = 7; };"
    if potential == "ion":
        config = impact(300, lambda _: ADAPTIVE)
    go(config, "--output", "whole.h5md")
    expected = contents("whole.h5md")
    assert len(set(expected["thermo/timestep/value"])) > 2
    last = int(expected[STEPS][-1])
    steps = sorted(random.Random(1).sample(range(last // 2, last), 2))
    for step in (random.Random(2).randrange(last // 4 + 1, last // 2), *steps):
        stop_at(step, config, "--resume")
    assert f"at step {steps[-1]}" in go(config, "--resume").stdout
    assert_same(contents(), expected)


def test_a_finished_run_gains_an_adaptive_stage_and_then_more_time():
    def config(duration):
        more = f", {{ {ADAPTIVE} duration = {duration}; }}" * (duration > 0)
        hot = sheet([4, 3], "{ steps = 20; timestep = 0.25; }" + more).replace("600", "5000")
        return hot + "output = { thermo_every = 10; };"

    for duration in (0, 7, 30):
        go(config(duration), "--resume")
    go(config(30), "--output", "whole.h5md")
    found, expected = contents(), contents("whole.h5md")
    assert np.isnan(found["thermo/timestep/value"][:3]).all()
    found["thermo/timestep/value"][:3] = 0.25
    assert_same(found, expected)
    refused = go(config(20), "--resume", status=2).stderr
    assert "duration: the checkpoint has 30 steps, and a stage cannot be shortened" in refused


@long_run
def test_a_pull_keeps_its_energy_through_fracture():
    """Fracture is chaotic, so the energy and the steps are means over seeds."""
    load = 'tension = { axis = "x"; rate = 1e-4; stop_after_fracture = true; };'
    config = sheet([10, 6], f'{{ name = "s"; {NPT} {load} {ADAPTIVE} duration = 3000; }}')
    config += 'potential = { tersoff = "lindsay-broido-2010"; inner_cutoff = 2.0; };'
    variations, timesteps = [], []
    for seed in range(1, 5):
        go(config + f"seed = {seed}; output = {{ thermo_every = 20; }};", "--overwrite")
        assert results("s")["fractured"] == 1
        assert results("s")["strength"] == pytest.approx(121.5, rel=0.02)
        variations.append(np.ptp(series("conserved_energy")) / 240)
        timesteps.append(axis("time")[-1] / axis("step")[-1])
    assert np.mean(variations) < 2e-3
    assert np.mean(timesteps) > 5 * 0.05


@pytest.mark.parametrize(("given", "steps"), [("duration = 10.1;", 34), ("duration = 0;", 0)])
def test_a_fixed_timestep_takes_the_nearest_number_of_steps(given, steps):
    go(sheet([3, 2], f"{{ {given} timestep = 0.3; }}"))
    assert axis("step")[-1] == steps


@pytest.mark.parametrize(
    ("given", "override"), [("steps = 9;", "duration=2"), ("duration = 9;", "steps=2")]
)
def test_an_override_replaces_the_other_length(given, override):
    go(sheet([3, 2], f"{{ {given} }}"), "--set", f"stages.[0].{override}")
    assert axis("step")[-1] == 2


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        ("steps = 1; duration = 1;", "a stage takes 'steps' or 'duration'"),
        (ADAPTIVE, "a stage needs 'steps' or 'duration'"),
        ("duration = 0.4;", "duration: 0.4 fs is under half of the timestep"),
        ("duration = 1e16;", "over the limit of 1e+15"),
        ('ensemble = "minimize"; duration = 1;', "duration: does not apply"),
        (f'ensemble = "minimize"; steps = 1; {ADAPTIVE}', "adaptive: the minimiser chooses"),
        (f"steps = 9; {ADAPTIVE} measure = {{ spectrum = {{}}; }};", "spectrum: needs even steps"),
        (f"steps = 9; {ADAPTIVE} measure = {{ green_kubo = {{}}; }};", "kubo: needs even steps"),
    ],
)
def test_a_stage_is_refused(stage, message):
    assert message in refusal(sheet([3, 2], f"{{ {stage} }}"))
