"""The Python package, on the engine that MD_ENGINE names."""

import os
import signal
import sys
import threading
import time
from pathlib import Path

import ase.build
import ase.io
import numpy as np
import pytest
from ase.calculators.fd import calculate_numerical_stress
from ase.constraints import FixAtoms
from ase.optimize import FIRE
from conftest import BIN, DATA, SHEET, md_run
from resuming import BACKEND, assert_same, contents

if "MD_SANITIZED" in os.environ or not (BIN / "../lib/libmdrun.so").exists():
    pytest.skip("no shared library that Python can load", allow_module_level=True)
sys.path.insert(0, str(BIN / "../python"))
import mdrun

NVT = {"ensemble": "nvt", "temperature": 300}


def config(*stages, **more):
    return {
        "structure": {"lattice": "graphene", "cells": np.array([5, 3])},
        "velocities": {"temperature": 600},
        "stages": stages,
        "engine": {"backend": BACKEND, "precision": "double"},
    } | more


def test_a_dict_a_file_and_the_program_agree():
    md_run(SHEET, "--backend", BACKEND, "--precision", "double")
    output = {"trajectory_every": 10, "thermo_every": 5}
    mdrun.run(config({"name": "only", "steps": 25}, output=output), output="dict.h5md")
    settings = {"engine.backend": BACKEND, "engine.precision": "double"}
    found = mdrun.run(Path("run.cfg"), settings=settings, output="é ü.h5md")
    assert_same(contents("dict.h5md"), contents())
    assert_same(contents(found.path), contents())
    assert found.thermo["step"].tolist() == [0, 5, 10, 15, 20, 25]


def test_frames_and_results_are_the_simulations():
    stage = NVT | {"name": 'a/"é"', "steps": 30, "measure": {"green_kubo": {"lags": 5}}}
    stage["measure"]["green_kubo"]["correlation_time"] = 10
    output = {"precision": "double", "fields": ["position", "velocity", "force"]}
    with mdrun.Simulation(config(stage, output=output), output="run.h5md") as simulation:
        simulation.advance(7)
        assert (simulation.step, simulation.time, simulation.results) == (7, 7, {})
        with pytest.warns(UserWarning, match="too short"):
            simulation.advance()
        last = simulation.get().to_atoms()
    output = mdrun.Output("run.h5md")
    np.testing.assert_equal(output.results, simulation.results)
    assert output.results['a/"é"']["running_kappa"].shape == (6,)
    assert [frame.info["step"] for frame in output] == [0, 30]
    frame = output[-1]
    assert frame == last
    assert frame.get_forces() == pytest.approx(last.get_forces())
    assert frame.get_potential_energy() == last.get_potential_energy()
    assert frame.get_kinetic_energy() == pytest.approx(output.thermo["kinetic_energy"][-1])
    with pytest.raises(mdrun.InputError, match="is closed"):
        simulation.advance()


def test_atoms_bring_their_velocities_masses_and_constraints():
    atoms = ase.io.read(DATA / "structures/tube_momenta.xyz")
    atoms.set_constraint(FixAtoms([0, 3]))
    atoms.set_momenta(atoms.get_momenta())  # the fixed ones are at rest
    keys = config({"steps": 20}, structure=None, velocities=None)
    with mdrun.Simulation(keys, atoms=atoms) as simulation:
        assert simulation.get().to_atoms().get_momenta() == pytest.approx(atoms.get_momenta())
        simulation.advance()
        moved = np.linalg.norm(simulation.get().positions - atoms.positions, axis=1) > 1e-9
    assert np.flatnonzero(~moved).tolist() == [0, 3]
    assert not list(Path().iterdir())


def test_setting_the_state_reverses_time():
    with mdrun.Simulation(config({"steps": 100})) as simulation:
        start = simulation.get()
        simulation.advance(50)
        simulation.set(velocities=-simulation.get().velocities)
        simulation.advance()
        assert simulation.get().positions == pytest.approx(start.positions, abs=1e-9)


@pytest.mark.parametrize("thermostat", ["nose-hoover", "langevin"])
@pytest.mark.parametrize("step", [0, 20, 33])
def test_setting_the_same_state_changes_nothing(thermostat, step):
    stage = NVT | {"steps": 40, "thermostat": thermostat, "final_temperature": 900}
    a, b = (mdrun.Simulation(config({"steps": 20}, stage)) for _ in range(2))
    b.advance(step)
    state = b.get()
    b.set(state.positions, state.velocities, state.cell)
    a.advance()
    b.advance()
    assert b.get().positions == pytest.approx(a.get().positions, abs=1e-9)
    assert b.results["stage2"] == pytest.approx(a.results["stage2"])


def test_bad_input_raises_and_loses_nothing():
    with pytest.raises(mdrun.InputError, match="nearest is 'steps'"):
        mdrun.run(config({"stepz": 1}))
    with pytest.raises(mdrun.InputError, match="no 'lattice' or 'file'"):
        mdrun.run(config({"steps": 1}), atoms=ase.Atoms("C"))
    with pytest.raises(mdrun.InputError, match="in one step, which is over the limit of 16"):
        mdrun.Simulation(config({"steps": 9, "timestep": 900}))
    with pytest.raises(mdrun.Error, match=r"blew up at step \d, as atom"):
        mdrun.Simulation(config({"steps": 9, "timestep": 100})).advance()
    simulation = mdrun.Simulation(config({"ensemble": "npt", "temperature": 300, "steps": 9}))
    with pytest.raises(mdrun.InputError, match=r"shape \(60, 3\)"):
        simulation.set(np.zeros((2, 3)))
    with pytest.raises(mdrun.InputError, match="atom 0: the velocity nan"):
        simulation.set(velocities=np.full((60, 3), np.nan))
    simulation.advance(1)
    with pytest.raises(mdrun.InputError, match="moves the cell"):
        simulation.set(velocities=np.zeros((60, 3)))
    simulation.advance()
    assert simulation.step == 9


@pytest.mark.parametrize("replicas", [1, 2])
def test_ctrl_c_leaves_a_checkpoint(replicas):
    def interrupt_once_running():
        while not Path("run.h5md").exists():
            time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt_once_running, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mdrun.run(config({"steps": 10**12}, replicas=replicas), output="run.h5md")
    with mdrun.Output("run.h5md").open() as file:
        assert file["parameters"].attrs["closed_at_step"] >= 0
    assert Path("run.h5md.ckpt").exists()


def test_ctrl_c_while_a_run_starts_leaves_a_checkpoint(monkeypatch):
    call = mdrun._library.call

    def call_and_interrupt(function, *arguments):
        call(function, *arguments)
        if function == "md_simulation_create_layered":
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    monkeypatch.setattr(mdrun._library, "call", call_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        mdrun.run(config({"steps": 10}), output="run.h5md")
    monkeypatch.setattr(mdrun._library, "call", call)
    assert Path("run.h5md.ckpt").exists()
    assert mdrun.run(config({"steps": 10}), output="run.h5md", resume=True).thermo["step"][-1] == 10


@pytest.mark.parametrize("when", ["as the thread starts", "twice"])
def test_ctrl_c_never_leaves_a_call_running(monkeypatch, when):
    """The caller would free the simulation under it."""
    simulation = mdrun.Simulation(config({"steps": 9}))
    running, ended, start = threading.Event(), threading.Event(), threading.Thread.start

    def slow_call(*_):
        running.set()
        for _ in range(2 * (when == "twice")):
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)
        ended.set()

    def start_and_interrupt(thread):
        start(thread)
        running.wait()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(mdrun._library, "call", slow_call)
        if when == "as the thread starts":
            patch.setattr(threading.Thread, "start", start_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            simulation.advance()
    assert ended.is_set()


def test_a_sweep_is_averaged():
    sweep = {"key": "stages.[0].temperature", "values": [100, 900]}
    found = mdrun.run(config(NVT | {"steps": 500}, sweep=sweep, replicas=2)).sweep
    assert found["values"].tolist() == [100, 900]
    low, high = found["results"]["stage1"]["temperature"]
    assert low < 300 < high


def calculator(*arguments):
    return mdrun.Tersoff(*arguments, backend=BACKEND)


def test_the_calculator_gives_lammps_forces_for_one_structure_after_another():
    calc = calculator("kinaci-2012")
    for potential, name in (("kinaci-2012", "bnc_hybrid"), ("lindsay-broido-2010", "nanotube")):
        calc.set(potential=potential)
        expected = ase.io.read(DATA / f"reference/forces/{name}.xyz")
        assert calc.get_forces(expected) == pytest.approx(expected.get_forces(), abs=1e-7)
        assert calc.get_potential_energy() == pytest.approx(expected.get_potential_energy())


def test_the_stress_passes_ases_check():
    atoms = ase.io.read(DATA / "reference/forces/sheet_triclinic.xyz")
    atoms.calc = calculator()
    assert np.abs(atoms.get_stress()).max() > 1e-3
    assert atoms.get_stress() == pytest.approx(calculate_numerical_stress(atoms), abs=1e-7)


@pytest.mark.filterwarnings("ignore:the structure has vacancies")
def test_ase_relaxes_a_vacancy_to_our_energy():
    atoms = ase.build.graphene(a=2.492049, size=(6, 6, 1), vacuum=10)
    del atoms[0]
    stage = {"ensemble": "minimize", "tolerance": 1e-4, "steps": 10000}
    with mdrun.Simulation(config(stage, structure=None, velocities=None), atoms=atoms) as ours:
        ours.advance()
        energy = ours.get().potential_energy
    atoms.calc = calculator()
    unrelaxed = atoms.get_potential_energy()
    assert FIRE(atoms, logfile=None).run(fmax=1e-4, steps=5000)
    assert energy < unrelaxed - 0.01
    assert atoms.get_potential_energy() == pytest.approx(energy, abs=1e-4)


def test_pairs_and_walls_act_and_no_atom_can_be_set_behind_a_wall():
    lj = {"epsilon": 0.01, "sigma": 3.4, "cutoff": 30}
    potential = {
        "pairs": [{"elements": ["Ar", "Ar"], "lj": lj}],
        "walls": [{"axis": "z", "position": 0, "lj93": lj}],
    }
    atoms = ase.Atoms("Ar2", [[0, 0, 50], [3.4, 0, 50]])
    settings = {"structure": {}, "potential": potential}
    with mdrun.Simulation(config({"steps": 5}, **settings), atoms=atoms) as simulation:
        assert simulation.get().forces[1] == pytest.approx([24 * 0.01 / 3.4, 0, 0], abs=1e-9)
        simulation.set(positions=[[0, 0, 3.4], [0, 0, 50]])
        assert simulation.get().forces[0] == pytest.approx([0, 0, -1.8 * 0.01 / 3.4], abs=1e-9)
        with pytest.raises(mdrun.InputError, match=r"atom 1: .* behind potential.walls.\[0\]"):
            simulation.set(positions=[[0, 0, 3.4], [0, 0, -1]])
        assert simulation.get().positions[1, 2] == pytest.approx(50)
        simulation.advance()


def test_given_atoms_get_clusters_as_layers_and_ase_gets_the_ids():
    atoms = ase.Atoms("C3", [[0, 0, 0], [9, 0, 0], [1.4, 0, 0]])
    with mdrun.Simulation(config({"steps": 0}, structure={}), atoms=atoms, output="a.h5md") as run:
        assert run.layers.tolist() == [0, 1, 0]
        assert run.get().to_atoms().arrays["layer"].tolist() == [0, 1, 0]
    assert mdrun.Output("a.h5md")[0].arrays["layer"].tolist() == [0, 1, 0]
