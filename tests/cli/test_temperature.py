"""Fixed atoms have no temperature, and atoms at 0 K have no conductivity."""

import re

import h5py
import numpy as np
import pytest
from ase.constraints import FixAtoms
from conftest import DATA, DOUBLE, from_file, refusal, results, series, sheet
from resuming import go
from test_vacuum import graphene

CLAMP = 'groups = ( { name = "clamp"; x = [-1.0, 7.0]; } );'
FIXED = 'groups = ( { name = "clamp"; fixed = true; } );'
RELAX = 'ensemble = "minimize"; steps = 50;'
VELOCITIES = ("--set", 'output.fields=["position", "velocity"]')


def first_frame(name):
    with h5py.File("run.h5md") as file:
        return file[f"particles/trajectory/{name}/value"][0]


@pytest.mark.parametrize("steps", [0, 1])
def test_a_files_fixed_atoms_have_no_temperature(steps):
    go(from_file(DATA / "faults/fixed.xyz", steps=steps))
    assert series("temperature")[0] == pytest.approx(203.7, abs=0.05)


@pytest.mark.parametrize("steps", [0, 1])
def test_velocities_are_drawn_for_the_mobile_atoms(steps):
    go(sheet([6, 4], f"{{ steps = {steps}; {FIXED} }}") + CLAMP, *DOUBLE, *VELOCITIES)
    assert series("temperature")[0] == pytest.approx(600)
    assert (first_frame("velocity").any(axis=1) == (first_frame("position")[:, 0] >= 7)).all()

    atoms = graphene()
    atoms.set_constraint(FixAtoms(range(1, len(atoms))))
    atoms.write("in.xyz")
    go(from_file("in.xyz", "velocities = { temperature = 77; };", steps), *DOUBLE, *VELOCITIES)
    assert series("temperature")[0] == pytest.approx(77)
    assert not first_frame("velocity")[1:].any()


@pytest.mark.parametrize(("relaxing", "moving"), [(FIXED, ""), ("", FIXED), (FIXED, FIXED)])
def test_the_temperature_outlasts_a_minimisation(relaxing, moving):
    stages = f"{{ {RELAX} {relaxing} }}, {{ steps = 1; timestep = 0.001; {moving} }}"
    go(sheet([6, 4], stages) + CLAMP, *DOUBLE)
    assert series("temperature")[-1] == pytest.approx(600, abs=0.01)
    assert series("potential_energy")[-1] / 96 == pytest.approx(-7.9777018, abs=1e-6)


HNEMD = "hnemd = { drive = [1e-5, 0.0, 0.0]; };"
GREEN_KUBO = "green_kubo = { correlation_time = 20; };"


@pytest.mark.parametrize("method", [HNEMD, GREEN_KUBO])
def test_a_conductivity_at_0_k_is_refused(method):
    bath = 'ensemble = "nvt"; thermostat = "bussi"; temperature = 0;'
    stage = f"{{ {bath} steps = 3000; measure = {{ {method} }}; }}"
    assert "'temperature' is 0 K" in refusal(sheet([3, 2], stage, warm=False))


@pytest.mark.parametrize("replicas", [1, 2])
@pytest.mark.parametrize("precision", ["mixed", "double"])
def test_atoms_at_rest_have_no_conductivity(precision, replicas):
    stage = f"{{ steps = 100; measure = {{ {GREEN_KUBO} spectrum = {{ points = 2; }}; }}; }}"
    config = sheet([3, 2], stage, warm=False) + f"replicas = {replicas};"
    done = go(config, "--precision", precision)
    assert "no conductivity, since its temperature is 0 K" in done.stderr
    assert "no spectrum" in done.stderr
    assert not re.search(r"kappa|\binf\b|\bnan\b", done.stdout)


def test_a_very_short_run_has_no_infinite_error():
    bath = 'ensemble = "nvt"; temperature = 300;'
    stage = f'{{ name = "s"; {bath} steps = 10; measure = {{ {HNEMD} }}; }}'
    assert not re.search(r"\binf\b|\bnan\b", go(sheet([3, 2], stage)).stdout)
    assert np.isfinite(results("s")["kappa"])
    assert np.isnan(results("s")["kappa_error"])
    go(sheet([3, 2], stage) + "replicas = 2;")
    first, second = results("s")["kappa_replicas"]
    assert results("s")["kappa_error"] == pytest.approx(abs(first - second) / 2)
