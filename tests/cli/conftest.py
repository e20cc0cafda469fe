"""Runs the programs in MD_BIN as a user does, in a scratch folder."""

import os
import subprocess
from pathlib import Path

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data"
BIN = Path(os.environ.get("MD_BIN", ROOT / "build" / "bin"))

BOLTZMANN = 8.617333262145e-5  # eV/K
DOUBLE = ("--precision", "double", "--set", "output.precision=double")

# Sampling takes too long under the sanitizers, and would find nothing new there.
long_run = pytest.mark.skipif("MD_SANITIZED" in os.environ, reason="long")

SHEET = """\
structure = { lattice = "graphene"; cells = [5, 3]; };
velocities = { temperature = 600; };
stages = ( { name = "only"; steps = 25; } );
output = { trajectory_every = 10; thermo_every = 5; };
"""


def run(program, *arguments, status=0, **options):
    result = subprocess.run(
        [BIN / program, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
    assert status in (None, result.returncode), result.stdout + result.stderr
    return result


def md_run(config=SHEET, *arguments, status=0, **options):
    """Saves the text as run.cfg and runs it, on the CPU unless the arguments say otherwise."""
    Path("run.cfg").write_bytes(config if isinstance(config, bytes) else config.encode())
    return run("md-run", "run.cfg", "--backend", "cpu", *arguments, status=status, **options)


def broken_at(how, what, call):
    """The environment for a fault, as faults.c describes it."""
    return os.environ | {
        "LD_PRELOAD": str(BIN / "faults.so"),
        "MD_FAULT": f"{how} {what} {call}",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def from_file(path, extra="", steps=0):
    return f'structure = {{ file = "{path}"; }};\nstages = ( {{ steps = {steps}; }} );\n{extra}\n'


def sheet(cells, stages, structure="", warm=True):
    return (
        f'structure = {{ lattice = "graphene"; cells = {cells}; {structure} }};\n'
        f"stages = ( {stages} );\n" + warm * "velocities = { temperature = 600; };\n"
    )


def series(name):
    with h5py.File("run.h5md") as file:
        return file[f"thermo/{name}/value"][:]


def results(stage, path="run.h5md"):
    with h5py.File(path) as file:
        return {name: dataset[()] for name, dataset in file["results"][stage].items()}


def energies():
    with h5py.File("run.h5md") as file:
        return [file[f"thermo/{kind}_energy/value"][-1] for kind in ("potential", "kinetic")]


def refusal(config, *arguments):
    """The message for bad input, which must have left the old output alone."""
    backups = set(Path().glob("*backup*"))
    Path("run.h5md").write_text("precious")
    message = md_run(config, *arguments, status=2).stderr
    assert Path("run.h5md").read_text() == "precious"
    assert set(Path().glob("*backup*")) == backups
    return message


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
