"""What a script sets respects fixed atoms, reaches the output, and tells its run from others."""

import multiprocessing
import shutil
from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pytest
from ase.constraints import FixAtoms
from resuming import assert_same, contents
from test_python import NVT, config, mdrun

ATOMS = "particles/trajectory"
EDGE = {"groups": [{"name": "edge", "y": [-1, 3]}]}


@pytest.mark.parametrize("step", [0, 5])
def test_atoms_that_the_input_fixes_stay_at_rest(step):
    sheet = ase.build.graphene(a=2.49, size=(3, 3, 1), vacuum=10)
    sheet.set_constraint(FixAtoms([0, 1]))
    with mdrun.Simulation({"stages": [{"steps": 50}]}, atoms=sheet) as simulation:
        start = simulation.get().positions[:2]  # as the backend has rounded them
        simulation.advance(step)
        simulation.set(velocities=np.full((18, 3), 0.001))
        assert (simulation.get().velocities[:2] == 0).all()
        assert simulation.get().velocities[2:] == pytest.approx(0.001)
        simulation.advance(20)
        assert (simulation.get().positions[:2] == start).all()


@pytest.mark.parametrize("step", [0, 10, 15])
@pytest.mark.parametrize("setting", [{"fixed": True}, {"move": [0.0, 0.0, 1e-3]}])
def test_a_group_keeps_the_velocity_that_its_stage_gives_it(setting, step):
    stage = NVT | {"steps": 10, "groups": [{"name": "edge"} | setting]}
    with mdrun.Simulation(config(stage, stage, **EDGE)) as simulation:
        start = simulation.get().positions
        simulation.advance(step)
        simulation.set(velocities=np.full((60, 3), 0.002))
        simulation.advance()
        moved = (simulation.get().positions - start)[start[:, 1] < 3]
    assert len(moved) > 5
    assert moved - 20 * np.array(setting.get("move", 0)) == pytest.approx(0, abs=1e-9)


def disturb(simulation, height=0.2):
    state = simulation.get()
    state.positions[0, 2] += height
    simulation.set(state.positions * 1.01, state.velocities / 2, state.cell * 1.01)
    return simulation.get()


@pytest.mark.parametrize("frames", [10, 0])
@pytest.mark.parametrize(
    "stages",
    [[{"steps": 10}], [{"steps": 0}], [{"steps": 0}, NVT | {"ensemble": "npt", "steps": 10}]],
    ids=["nve", "empty", "npt"],
)
def test_what_is_set_before_the_first_step_is_step_0(stages, frames):
    run = config(*stages, output={"trajectory_every": frames, "precision": "double"})
    with mdrun.Simulation(run, output="whole.h5md") as simulation:
        disturb(simulation)
        state, temperature = disturb(simulation), simulation.temperature
        simulation.advance()
    whole = contents("whole.h5md")
    assert whole["thermo/potential_energy/value"][0] == state.potential_energy
    assert whole["thermo/temperature/value"][0] == temperature
    assert len(whole["thermo/temperature/value"]) == 1 + (stages[-1]["steps"] > 0)
    if frames:
        assert (whole[f"{ATOMS}/position/value"][0] == state.positions).all()
        assert (whole[f"{ATOMS}/velocity/value"][0] == state.velocities).all()
    edges = whole[f"{ATOMS}/box/edges/value"][0] if frames else whole[f"{ATOMS}/box/edges"]
    assert (edges == state.cell).all()

    with mdrun.Simulation(run, output="run.h5md") as simulation:
        disturb(simulation)
        disturb(simulation)
    with mdrun.Simulation(run, output="run.h5md", resume=True) as simulation:
        assert (simulation.get().positions == state.positions).all()
        simulation.advance()
    assert_same(contents(), whole)


def test_a_run_of_no_steps_writes_the_structure_that_was_set():
    run = config({"steps": 0}, output={"structure": "final.xyz"})
    with mdrun.Simulation(run, output="run.h5md") as simulation:
        state = disturb(simulation)
    assert (ase.io.read("final.xyz").positions == state.positions).all()
    assert not list(Path().glob("*backup*"))


@pytest.mark.parametrize(("at", "until"), [(0, 0), (0, 20), (10, 10), (10, 15), (10, 40)])
def test_runs_that_were_given_other_atoms_are_told_apart(at, until):
    run = config({"steps": 40})
    for output, height in (("run.h5md", 0.2), ("same.h5md", 0.2), ("other.h5md", 0.1)):
        with mdrun.Simulation(run, output=output) as simulation:
            simulation.advance(at)
            disturb(simulation, height)
            simulation.advance(until - at)
    shutil.copy("other.h5md", "run.h5md")
    with pytest.raises(mdrun.InputError, match="a script set other atoms"):
        mdrun.Simulation(run, output="run.h5md", resume=True)
    shutil.copy("same.h5md", "run.h5md")
    with mdrun.Simulation(run, output="run.h5md", resume=True) as simulation:
        assert simulation.step == until


def test_what_was_set_after_the_checkpoint_is_dropped():
    run = config({"steps": 40}, output={"checkpoint_every": 20, "thermo_every": 5})
    mdrun.run(run, output="whole.h5md")
    with mdrun.Simulation(run, output="run.h5md") as simulation:
        simulation.advance(20)
        shutil.copy("run.h5md.ckpt", "kept")
        disturb(simulation)
        simulation.advance(10)
    shutil.copy("kept", "run.h5md.ckpt")
    mdrun.run(run, output="run.h5md", resume=True)
    assert_same(contents(), contents("whole.h5md"))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_threads():
    run = config({"steps": 0}, engine={"backend": "cpu"})
    simulation = mdrun.Simulation(run, settings={"structure.cells": [40, 30]}, threads=2)
    disturb(simulation)
    child = multiprocessing.get_context("fork").Process(target=disturb, args=[simulation])
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0
