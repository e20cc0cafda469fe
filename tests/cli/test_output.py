"""The H5MD file, and what becomes of an old one."""

import resource
import signal
import subprocess
from pathlib import Path

import h5py
import MDAnalysis
import numpy as np
import pytest
from conftest import BIN, DATA, ROOT, SHEET, from_file, long_run, md_run, run

EVERYTHING = [
    *("--set", 'output.fields=["position","velocity","force","energy","virial"]'),
    *("--set", "output.precision=double", "--set", "output.heat_current=true"),
]
EV_PER_AMU_ANGSTROM2_PER_FS2 = 103.642696527
KJ_PER_MOL_PER_EV = 96.48533212


@pytest.mark.filterwarnings("ignore:.*guess")
@long_run
def test_the_example_runs_and_mdanalysis_opens_it():
    log = run("md-run", ROOT / "configs" / "graphene.cfg").stdout
    for word in ("backend", "precision", "600.0 K", "atom-steps/s", "drift", "graphene.h5md"):
        assert word in log
    assert "\r" not in log
    universe = MDAnalysis.Universe("graphene.h5md")
    with h5py.File("graphene.h5md") as file:
        positions = file["particles/trajectory/position/value"][:]
        sides = np.linalg.norm(file["particles/trajectory/box/edges/value"][:], axis=2)
        assert file["thermo/temperature/value"][-1] == pytest.approx(300, abs=20)
    assert sides[0] == pytest.approx([28 * 3**0.5 * 1.438785, 18 * 3 * 1.438785, 20])
    assert len(universe.trajectory) == 21
    for frame in universe.trajectory:
        assert frame.time == pytest.approx(frame.frame)  # ps
        np.testing.assert_array_equal(frame.positions, positions[frame.frame])
        np.testing.assert_allclose(frame.dimensions, [*sides[frame.frame], 90, 90, 90], rtol=1e-6)


def test_every_quantity_has_a_unit_and_the_series_agree_with_the_frames():
    md_run(SHEET, *EVERYTHING, "--precision", "double")
    with h5py.File("run.h5md") as file:
        atoms, thermo = file["particles/trajectory"], file["thermo"]
        assert list(atoms["position/step"]) == [0, 10, 20, 25]
        assert list(thermo["stress/step"]) == [0, 5, 10, 15, 20, 25]
        assert list(atoms["species"]) == [6] * 60
        for group in (*thermo.values(), atoms["force"], atoms["virial"], atoms["box/edges"]):
            assert group["value"].attrs["unit"]
            assert group["time"].attrs["unit"] == "fs"

        last = {name: group["value"][-1] for name, group in thermo.items()}
        velocity, virial = atoms["velocity/value"][-1], atoms["virial/value"][-1]
        kinetic = np.einsum("i,ia,ib", atoms["mass"], velocity, velocity)
        kinetic *= EV_PER_AMU_ANGSTROM2_PER_FS2
        volume = np.prod(np.diag(atoms["box/edges/value"][-1])[:2]) * 3.35
        expected = {
            "kinetic_energy": kinetic.trace() / 2,
            "temperature": kinetic.trace() / (177 * 8.617333262e-5),
            "potential_energy": atoms["energy/value"][-1].sum(),
            "conserved_energy": last["kinetic_energy"] + last["potential_energy"],
            "virial": virial.sum(axis=0),
            "stress": -(virial.sum(axis=0) + kinetic) / volume * 160.2176634,
            "heat_current": np.einsum("iab,ib", virial, velocity),
        }
    for name, value in expected.items():
        np.testing.assert_allclose(last[name], value, rtol=1e-9, atol=1e-11, err_msg=name)


def test_forces_are_stored_in_kilojoules():
    path = DATA / "reference/forces/vacancies.xyz"
    md_run(from_file(path), *EVERYTHING, "--backend", "reference")
    expected = np.loadtxt(path, skiprows=2, usecols=(4, 5, 6))
    with h5py.File("run.h5md") as file:
        stored = file["particles/trajectory/force/value"][0]
    np.testing.assert_allclose(stored / KJ_PER_MOL_PER_EV, expected, atol=1e-7)


def test_steps_and_times_run_on_across_stages():
    md_run(SHEET, "--set", "stages=({steps=12;}, {steps=0;}, {steps=1e1; timestep=0.25;})")
    with h5py.File("run.h5md") as file:
        assert list(file["particles/trajectory/position/step"]) == [0, 10, 20, 22]
        assert list(file["particles/trajectory/position/time"]) == [0, 10, 14, 14.5]


def test_output_intervals_change_no_bit():
    frames = []
    for trajectory, thermo in ((1, 1), (7, 0), (1000, 11)):
        intervals = f"output={{trajectory_every={trajectory}; thermo_every={thermo};}}"
        md_run(SHEET, "--set", intervals, *EVERYTHING, "--overwrite", "--backend", "auto")
        with h5py.File("run.h5md") as file:
            group = file["particles/trajectory"]
            frames.append([group[name]["value"][-1] for name in ("position", "velocity", "force")])
    np.testing.assert_array_equal(frames[0], frames[1])
    np.testing.assert_array_equal(frames[0], frames[2])


def test_the_stored_config_repeats_the_run():
    md_run(SHEET.replace('"only"', r'"a \"b\"\\ é\n"'), *EVERYTHING, "--set", "seed=5000000000L")
    with h5py.File("run.h5md") as file:
        config = file["parameters/config"][()]
        assert b"Lindsay and Broido" in file["parameters/potential"][()]
        assert file["parameters"].attrs["seed"] == 5000000000
    md_run(config)
    run("md-compare", "run.h5md", "run.backup-1.h5md", "--position", 0, "--force", 0)


def test_stress_needs_a_volume():
    flake = from_file(DATA / "structures/c60_plain.xyz")
    md_run(flake)
    md_run(flake, "--set", "structure.volume=500", "--output", "sized.h5md")
    with h5py.File("run.h5md") as bare, h5py.File("sized.h5md") as sized:
        assert "stress" not in bare["thermo"]
        assert sized["thermo/stress/value"].shape == (1, 3, 3)


def test_an_old_output_is_kept_unless_overwritten():
    Path("run.h5md").write_text("first")
    assert "run.backup-1.h5md" in md_run().stdout
    md_run()
    md_run(SHEET, "--overwrite")
    assert Path("run.backup-1.h5md").read_text() == "first"
    assert len(list(Path().glob("*.h5md"))) == 3


def test_a_live_output_can_be_read_but_not_taken():
    Path("long.cfg").write_text(SHEET.replace("steps = 25", "steps = 1e12"))
    command = [BIN / "md-run", "long.cfg", "--output", "run.h5md", "--set", "output={}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as live:
        try:
            live.stdout.readline()
            assert "in use" in md_run(SHEET, "--overwrite", status=2).stderr
            live.send_signal(signal.SIGSTOP)
            with h5py.File("run.h5md") as file:
                assert file["h5md/creator"].attrs["name"] == "md-run"
        finally:
            live.kill()


def test_a_write_that_fails_ends_the_run_with_its_cause():
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    result = md_run(SHEET, "--set", "stages.[0].steps=1e9", status=1, preexec_fn=limit_files)
    assert "cannot write run.h5md: File too large" in result.stderr
