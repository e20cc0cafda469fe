"""Replicas and sweeps: the same bits wherever a job runs, and one set of results."""

import csv
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BIN, md_run, refusal, results, run, sheet

STAGE = (
    '{ name = "a/b"; ensemble = "nvt"; thermostat = "bussi"; temperature = 300; steps = 300; '
    "measure = { hnemd = { drive = [0.0, 1e-4, 0.0]; }; }; }"
)
CONFIG = sheet([5, 3], STAGE)
NAME = "a%2Fb"


def axes(*keys):
    groups = ", ".join(f'{{ key = "{key}"; values = [1, 2]; }}' for key in keys)
    return f"sweep = ( {groups} );"


def path_of(job, stem="run"):
    return f"{stem}.{job}.h5md" if job else f"{stem}.h5md"


def last_positions(path):
    with h5py.File(path) as file:
        return file["particles/trajectory/position/value"][-1]


def assert_same_runs(stem, other, jobs):
    for job in range(jobs):
        assert (last_positions(path_of(job, stem)) == last_positions(path_of(job, other))).all()
    np.testing.assert_equal(results(NAME, path_of(0, stem)), results(NAME, path_of(0, other)))


def test_replicas_are_averaged():
    md_run(CONFIG, "--output", "alone.h5md")
    printed = md_run(CONFIG + "replicas = 6;", "--set", "output.structure=last.xyz").stdout
    averaged = results(NAME)
    each = [results(NAME, "alone.h5md")] + [results(NAME, path_of(k)) for k in range(1, 6)]
    kappas = [found["kappa"] for found in each]
    assert len(set(kappas)) == 6
    assert averaged["kappa_replicas"].tolist() == kappas
    assert averaged["kappa"] == pytest.approx(np.mean(kappas))
    assert averaged["kappa_error"] == pytest.approx(np.std(kappas, ddof=1) / 6**0.5)
    assert averaged["running_kappa"] == pytest.approx(
        np.mean([f["running_kappa"] for f in each], axis=0)
    )
    assert averaged["thickness"] == 3.35
    assert f"{averaged['kappa']:.7g}" in printed
    assert len(list(Path().glob("last*.xyz"))) == 6


def test_a_replicas_stored_config_gives_it_again():
    md_run(CONFIG + "replicas = 3;", "--output", "many.h5md")
    with h5py.File("many.2.h5md") as file:
        md_run(file["parameters/config"].asstr()[()], "--output", "run.h5md")
    assert (last_positions("run.h5md") == last_positions("many.2.h5md")).all()


def test_the_threads_change_no_bit():
    md_run(CONFIG + "replicas = 4;", "--threads", "1", "--output", "serial.h5md")
    md_run(CONFIG + "replicas = 4;", "--threads", "4")
    assert_same_runs("run", "serial", 4)


def test_the_threads_change_no_bit_of_a_spectrum():
    measure = "hnemd = { drive = [0.0, 1e-4, 0.0]; }; spectrum = { max_frequency = 500; };"
    nvt = 'ensemble = "nvt"; temperature = 300;'
    stage = f'{{ name = "s"; {nvt} steps = 512; measure = {{ {measure} }}; }}'
    md_run(sheet([8, 5], stage), "--threads", "1", "--output", "serial.h5md")
    md_run(sheet([8, 5], stage), "--threads", "3")
    assert results("s")["kappa_spectrum"].all()
    np.testing.assert_equal(results("s"), results("s", "serial.h5md"))


def mpirun(*arguments):
    """Open MPI leaks, so the sanitizer looks for no leaks here."""
    allowed = (
        "OMPI_ALLOW_RUN_AS_ROOT",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
        "OMPI_MCA_rmaps_base_oversubscribe",
    )
    return subprocess.run(
        [
            os.environ["MD_MPIRUN"],
            "-n",
            "2",
            BIN / "md-run",
            "run.cfg",
            "--backend",
            "cpu",
            *arguments,
        ],
        env=os.environ | dict.fromkeys(allowed, "1") | {"ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.skipif("MD_MPIRUN" not in os.environ, reason="built without MPI")
def test_mpi_changes_no_bit():
    md_run(CONFIG + "replicas = 4;")
    finished = mpirun("--output", "mpi.h5md")
    assert finished.returncode == 0, finished.stderr
    assert "4 jobs in 2 processes" in finished.stdout
    assert_same_runs("run", "mpi", 4)

    assert mpirun("--set", "replicas=1", "--output", "one.h5md").stdout.count("atom-steps/s") == 1
    refused = mpirun("--set", "timestep=-1")
    assert (refused.returncode, refused.stderr.count("must be positive")) == (2, 1)


def sweep(name):
    with h5py.File("run.h5md") as file:
        return file["sweep"][name][()]


def test_a_sweep_ends_in_one_table():
    config = (
        CONFIG + 'replicas = 2; sweep = { key = "stages.[0].temperature"; values = (100, 500.0); };'
    )
    lines = md_run(config).stdout.splitlines()
    assert sweep("key") == b"stages.[0].temperature"
    assert sweep("values").tolist() == [100, 500]
    assert sweep(f"results/{NAME}/temperature")[0] < sweep(f"results/{NAME}/temperature")[1]
    kappa = np.mean([results(NAME, path_of(job))["kappa"] for job in (2, 3)])
    assert sweep(f"results/{NAME}/kappa")[1] == pytest.approx(kappa)
    heading = next(k for k, line in enumerate(lines) if line.startswith("stages.[0].temperature"))
    assert lines[heading + 2].split()[:2] == ["500", f"{kappa:.7g}"]

    md_run(CONFIG, "--set", "stages.[0].temperature=500", "--output", "alone.h5md")
    assert (last_positions("alone.h5md") == last_positions(path_of(2))).all()


def test_a_sweep_over_lists():
    md_run(CONFIG + 'sweep = { key = "structure.cells"; values = ([3, 2], [4, 2]); };')
    assert sweep("values") == b"3 2\n4 2"
    assert len(last_positions(path_of(1))) == 32


def test_a_sweep_of_several_axes_runs_every_combination():
    hold = 'ensemble = "nvt"; temperature = 1; steps = 40;'
    config = sheet([3, 2], f'{{ {hold} }}, {{ name = "late"; {hold} }}')
    both = '["stages.stage1.temperature", "stages.late.temperature"]'
    cells = '{ key = "structure.cells"; values = ([3, 2], [4, 2], [5, 2]); }'
    listed = f"{{ key = {both}; values = [100, 900]; }}, {cells}"
    assert "900, 4 2" in md_run(config + f"replicas = 2; sweep = ( {listed} );").stdout
    assert sweep("values").split(b"\n")[2:4] == [b"100, 5 2", b"900, 3 2"]
    assert sweep("axis_1_key") == b"stages.stage1.temperature and stages.late.temperature"
    assert sweep("axis_1_values").tolist() == [100, 900]
    assert [len(last_positions(path_of(job))) for job in range(0, 12, 2)] == [24, 32, 40] * 2

    alone = config.replace("temperature = 1;", "temperature = 900;")
    md_run(alone, "--set", "structure.cells=[4, 2]", "--output", "alone.h5md")
    assert (last_positions("alone.h5md") == last_positions(path_of(8))).all()

    run("md-plot", "run.h5md", "--csv", "run.csv")
    energies = sweep("results/late/potential_energy")
    rows = [
        row
        for row in csv.reader(Path("run.csv").read_text().splitlines())
        if row[0].startswith("late: sweep")
    ]
    assert [row[1] for row in rows] == ["100"] * 3 + ["900"] * 3
    assert [float(row[5]) for row in rows] == energies.tolist()


def test_set_finds_a_stage_by_its_name():
    config = sheet(
        [3, 2], '{ steps = 1; }, { name = "stage1"; steps = 1; }, { name = "b"; steps = 1; }'
    )
    assert (
        "are both named 'stage1'"
        in md_run(config, "--set", "stages.stage1.steps=7", status=2).stderr
    )
    assert (
        "or the name of an entry"
        in md_run(config, "--set", "stages.stage3.steps=7", status=2).stderr
    )
    named = md_run(config, "--set", "stages.[0].name=a", "--set", "stages.b.steps=7", "--check")
    assert "up to 9 steps" in named.stdout


@pytest.mark.parametrize("failing", [0, 1])
def test_a_job_that_fails_loses_no_other(failing):
    values = [1.0, 1.0]
    values.insert(failing, 10.0)
    stages = '{ steps = 300; }, { name = "s"; ensemble = "minimize"; steps = 1; }'
    config = sheet([5, 3], stages) + f'sweep = {{ key = "timestep"; values = {values}; }};'
    message = md_run(config, "--set", "velocities.temperature=3000", status=1).stderr
    assert f"job {failing}: the run blew up" in message
    assert "1 of 3 jobs failed" in message
    assert np.isnan(sweep("results/s/potential_energy")).tolist() == [v == 10 for v in values]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("replicas = 0;", "must be at least 1"),
        ('sweep = { key = "timestep"; };', "a sweep needs 'values'"),
        ('sweep = { key = "timestep"; values = 3; };', "must be a list"),
        ('sweep = { key = "replicas"; values = [1, 2]; };', "cannot be swept"),
        ('sweep = { key = "timestp"; values = [1, 2]; };', "the nearest is 'timestep'"),
        ('sweep = { key = "stages.[4].steps"; values = [1]; };', "sweep.key"),
        ('sweep = { key = "timestep"; values = [1, -1]; };', "with value 2 of the sweep"),
        ("sweep = ();", "a list of one group or more"),
        ("sweep = { key = []; values = [1]; };", "must name one key or more"),
        ("sweep = { key = 3; values = [1]; };", "must be some text"),
        ('sweep = { key = ["seed", "replicas"]; values = [1]; };', "cannot be swept"),
        (axes("seed")[:-3] + ', { key = "timestep"; } );', "sweep.[1]: a sweep needs 'values'"),
        ('sweep = ( { key = "seed"; vaules = [1]; } );', "the nearest is 'values'"),
        (axes("seed", "seed"), "replaces what an earlier one has set"),
        (axes("stages.[0].steps", "stages.0.duration"), "replaces what an earlier one has set"),
        (axes(*["seed"] * 17), "over the limit of 100000 runs"),
        (axes(*["seed"] * 33).replace(", 2]", "]"), "over the limit of 32 keys"),
    ],
)
def test_bad_sweeps(keys, expected):
    assert expected in refusal(CONFIG + keys)
    assert not Path(path_of(1)).exists()
