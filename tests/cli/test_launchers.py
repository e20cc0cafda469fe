"""md-run as one of several tasks of srun or mpirun, and on a machine whose GPU it cannot use."""

import os
import pty
import subprocess
from pathlib import Path

import h5py
import pytest
from conftest import BIN, SHEET, md_run

HAS_MPI = "MD_MPIRUN" in os.environ
ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_NPROCS": "8", "SLURM_PROCID": "0"}
STEP = ALLOCATION | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}
SHELL = STEP | {"SLURM_PTY_PORT": "40000"}

without_mpi = pytest.mark.skipif(HAS_MPI, reason="MPI would look for the made-up launcher")
with_mpi = pytest.mark.skipif(not HAS_MPI, reason="built without MPI")


def launch(variables, *arguments, status=0):
    return md_run(
        SHEET, *arguments, status=status, env=os.environ | variables, start_new_session=True
    )


@pytest.mark.parametrize(
    "variables",
    [
        STEP,
        STEP | {"SLURM_PROCID": "3"},
        SHELL,  # a task of an srun that was typed into such a shell
        pytest.param({"OMPI_COMM_WORLD_SIZE": "2"}, marks=without_mpi),
        pytest.param({"PMI_SIZE": "16", "PMI_RANK": "0"}, marks=without_mpi),
        pytest.param({"MV2_COMM_WORLD_SIZE": "2"}, marks=without_mpi),
        pytest.param({"PMIX_RANK": "1"}, marks=without_mpi),
        pytest.param(STEP | {"PMIX_RANK": "0"}, marks=without_mpi),
    ],
)
def test_tasks_that_mpi_does_not_join_are_refused(variables):
    message = launch(variables, status=2).stderr
    assert "one of several tasks" in message
    assert "--independent" in message
    assert not Path("run.h5md").exists()
    assert "25 steps" in launch(variables, "--independent").stdout


@pytest.mark.parametrize(
    "variables",
    [
        ALLOCATION,
        ALLOCATION | {"SLURM_ARRAY_TASK_ID": "5", "SLURM_ARRAY_TASK_COUNT": "10"},
        STEP | {"SLURM_STEP_NUM_TASKS": "1"},
        STEP | {"SLURM_STEP_ID": "4294967290"},  # the shell of salloc
        STEP | {"OMPI_COMM_WORLD_SIZE": "1", "PMIX_RANK": "0"},  # mpirun -n 1 on several nodes
        {"PMI_SIZE": "1", "PMI_RANK": "0"},
    ],
)
def test_a_single_task_runs_in_any_allocation(variables):
    assert launch(variables).stderr == ""


def test_a_command_typed_into_the_shell_of_srun_runs():
    """A new session takes the first terminal that it opens as its own."""
    Path("run.cfg").write_text(SHEET)
    ours, theirs = pty.openpty()
    typed = ["sh", "-c", 'exec "$0" run.cfg --backend cpu --quiet <"$1"', BIN / "md-run"]
    done = subprocess.run(
        [*typed, os.ttyname(theirs)], env=os.environ | SHELL, start_new_session=True
    )
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0


def mpirun(*commands, **variables):
    """Starts one process for each list of arguments."""
    Path("run.cfg").write_text(SHEET)
    line = [os.environ["MD_MPIRUN"]]
    for arguments in commands:
        line += ["-n", "1", BIN / "md-run", "run.cfg", "--backend", "cpu", *arguments, ":"]
    allowed = ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe")
    variables |= {f"OMPI_{name}": "1" for name in allowed} | {"ASAN_OPTIONS": "detect_leaks=0"}
    return subprocess.run(line[:-1], env=os.environ | variables, capture_output=True, text=True)


@with_mpi
def test_processes_with_different_commands_must_be_independent():
    commands = [["--output", f"{name}.h5md"] for name in "ab"]
    refused = mpirun(*commands)
    assert (refused.returncode, refused.stderr.count("they differ")) == (2, 1)
    assert mpirun(*(command + ["--independent"] for command in commands)).returncode == 0
    assert sorted(path.name for path in Path().glob("*.h5md")) == ["a.h5md", "b.h5md"]


def test_a_run_that_falls_back_to_the_cpu_says_why():
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    refusal = launch(hidden, "--backend", "cuda", status=2).stderr
    cause = refusal.strip().partition("needs a GPU: ")[2]
    assert "no device" in cause or "without CUDA" in cause
    fallen = launch(hidden, "--backend", "auto")
    assert (f"(not on a GPU: {cause})" in fallen.stdout, fallen.stderr) == (True, "")
    with h5py.File("run.h5md") as file:
        assert cause in str(file["parameters"].attrs["device"])
    assert launch(hidden, "--backend", "auto", "--set", "replicas=2").stdout.count(cause) == 2
    assert "GPU" not in launch(hidden).stdout
