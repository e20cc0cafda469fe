"""What an earlier md-run stored still resumes, and a checkpoint's fields are checked by name."""

import re
import shutil
import zlib
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import DATA, from_file, md_run, run
from resuming import BACKEND, assert_close, assert_same, contents, go, stop_at, study

STORED = sorted((DATA / "format-1").glob("*.h5md"))
POSITIONS = "particles/trajectory/position/value"
CHECKPOINT = Path("run.h5md.ckpt")


def test_no_stored_file_is_lost():
    assert len(STORED) == 18


def take(stored):
    """Copies a stored run here, and returns its config."""
    shutil.copy(stored, "run.h5md")
    shutil.copy(f"{stored}.ckpt", CHECKPOINT)
    shutil.copy(stored.with_name("far-sheet.xyz"), ".")
    with h5py.File(stored) as file:
        assert file["parameters"].attrs["format"] == 1
        return file["parameters/config"].asstr()[()]


def engine_of(stored):
    with h5py.File(stored) as file:
        config = file["parameters/config"].asstr()[()]
    return re.search(r'backend = "(\w+)".*?precision = "(\w+)"', config).groups()


def resumed_and_unbroken(stored, *engine):
    config = take(stored)
    assert "at step 131" in go(config, *engine, "--resume", "--output=run.h5md").stdout
    go(config, *engine, "--output=whole.h5md")
    return contents(), contents("whole.h5md")


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_format_1_resumes(stored):
    """This engine takes over, in double so that only the stored precision limits the agreement."""
    found, expected = resumed_and_unbroken(stored, "--precision", "double")
    exact = engine_of(stored)[1] == "double"
    assert_close(found, expected, 1e-7 if exact else 1e-3)
    for name, values in expected.items():
        if name.startswith("results") and exact:
            np.testing.assert_allclose(found[name], values, rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.parametrize(
    "stored",
    [path for path in STORED if (engine_of(path)[0] == "cuda") == (BACKEND == "cuda")],
    ids=lambda path: path.stem,
)
def test_format_1_resumes_to_the_bit_on_its_own_engine(stored):
    backend, precision = engine_of(stored)
    found, expected = resumed_and_unbroken(stored, "--backend", backend, "--precision", precision)
    assert_close(found, expected, 1e-7 if precision == "double" else 1e-3)
    before = contents(stored)[POSITIONS]
    if (before != expected[POSITIONS][: len(before)]).any():
        pytest.skip("this machine rounds the steps before the checkpoint differently")
    if stored.stem in ("hnemd", "nemd"):  # these hold a spectrum that was summed in another order
        for name in [name for name in expected if re.search("vdos|_spectrum", name)]:
            np.testing.assert_allclose(found.pop(name), expected.pop(name), rtol=1e-12)
    assert_same(found, expected)


def test_format_1_is_read():
    stored = DATA / "format-1" / "green-kubo.h5md"
    md_run(from_file(stored), "--set", "output.precision=double")
    assert (contents()[POSITIONS][0] == contents(stored)[POSITIONS][-1]).all()
    run("md-compare", stored, stored)


def seal(data):
    CHECKPOINT.write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))


@contextmanager
def edited():
    """The checkpoint as an HDF5 file, whose checksum is mended afterwards."""
    with h5py.File(CHECKPOINT, "r+") as file:
        yield file
    seal(CHECKPOINT.read_bytes())


def change(path, how):
    """Replaces a field, whether attribute or dataset, by a function of it. None removes it."""
    group, _, name = f"/{path}".rpartition("/")
    with edited() as file:
        owner = file[group or "/"]
        place = owner if name in owner else owner.attrs
        old = place.get(name)
        new = how(old[()] if isinstance(old, h5py.Dataset) else old)
        if name in place:
            del place[name]
        if new is not None:
            place[name] = new


def stopped(kind):
    config = study(kind)
    stop_at(101, config)
    return config


def assert_resumes_to_the_bit(config):
    assert "at step 101" in go(config, "--resume").stdout
    go(config, "--output=whole.h5md")
    assert_same(contents(), contents("whole.h5md"))


def refusal(config):
    before = {path: path.read_bytes() for path in Path().glob("run.h5md*")}
    message = go(config, "--resume", status=2).stderr
    assert {path: path.read_bytes() for path in Path().glob("run.h5md*")} == before
    return message


def test_format_2_is_hdf5_between_a_label_and_a_checksum():
    stopped("indentation")
    data = CHECKPOINT.read_bytes()
    assert data[:32] == b"md-run checkpoint".ljust(24, b"\0") + (2).to_bytes(8, "little")
    assert data[-4:] == zlib.crc32(data[:-4]).to_bytes(4, "little")
    with h5py.File(CHECKPOINT) as file:
        assert file["state"].attrs["step"] == 101
        assert file["state/position"].shape == (3, 64)
        assert sorted(file["measurements"]) == ["cutoff_warning", "indentation"]
        assert file["state/integrator/baths"].attrs["thermostat"][0] == "nose-hoover"
        force = file["state/integrator/sphere"].attrs
        assert force["force"] == "indenter"
        assert list(force["parameters"][:2]) == [3, 10]


def test_a_missing_field_takes_its_default():
    config = stopped("quasi-static")
    change("state/integrator_state/fire/converged_at", lambda _: None)  # 0 would stop the minimiser
    change("state/integrator_state/energy_tally", lambda _: None)
    change("state/integrator/hnemd_drive", lambda _: None)
    assert_resumes_to_the_bit(config)


def test_a_file_from_a_program_with_lower_limits_resumes():
    """Its limit was two baths, so its groups of free and constrained atoms were numbers 2 and 3."""
    config = stopped("nemd")
    change("free_group", lambda _: 2)
    change("constrained_group", lambda _: 3)
    change("stage_setup/integration_groups", lambda groups: groups - 4 * (groups > 5).astype("u1"))
    for owner in ("stage_setup", "state"):
        change(f"{owner}/integrator/heat_current_groups", lambda _: 1 << 2)
    for name in ("energy_tally/heat", "nose_hoover_chains/friction_1"):
        change(f"state/integrator_state/{name}", lambda values: values[:2])
    change("system/atomic_numbers", lambda numbers: numbers[:1])
    change("measurements/nemd/blocks/sums", lambda sums: sums[:100, :5])
    assert_resumes_to_the_bit(config)


def test_defaults_are_applied_to_the_stored_config():
    """The stored config becomes the user's own, which names no key that has a default."""
    config = stopped("hnemd")
    change("config", lambda _: config.replace("output = {", 'output = { file = "run.h5md";'))
    for key in ("stages.[1].coupling_time=50", "structure.thickness=3", "structure.bond=1.42"):
        message = go(config, "--resume", "--set", key, status=2).stderr
        assert f"{key.partition('=')[0]}: is not as it was" in message
    assert_resumes_to_the_bit(config)


def first(value):
    def put(array):
        array.flat[0] = value
        return array

    return put


UNKNOWN = ", which this md-run does not know. Use a newer one"
RANGE, FIT = " is out of range", " does not fit the run"
WRONG_FIELDS = {
    "nemd": [
        ("colour", lambda _: 1, UNKNOWN),
        ("state/integrator_state/fire/inertia", lambda _: 1.0, UNKNOWN),
        ("state/integrator/baths/thermostat", first("berendsen"), " = berendsen" + UNKNOWN),
        ("state/position", lambda _: None, " is missing"),
        ("state/step", lambda _: None, " is missing"),
        ("state/step", lambda _: 101.0, " has the wrong type"),
        ("state/step", lambda _: [101, 101], " has the wrong shape"),
        ("state/step", lambda _: 102, RANGE),
        ("state/velocity", lambda values: values[:, 1:], " has the wrong shape"),
        ("state/integrator/normal", lambda values: values[:2], " has the wrong shape"),
        ("state/integrator_state/energy_tally/heat", lambda _: np.ones(99), " has the wrong shape"),
        ("state/integrator/bath_count", lambda _: 99, RANGE),
        ("state/integrator/bath_count", lambda _: 2**32 + 1, RANGE),
        ("system/species", first(1), RANGE),
        ("system/atomic_numbers", first(200), RANGE),
        ("system/atomic_numbers", first(5), FIT),
        ("stage_setup/integration_groups", first(99), RANGE),
        ("stage_setup/integration_groups", lambda _: None, FIT),
        ("stage_setup/samples/slots", first(64), RANGE),
        ("stage/strain_increment", lambda _: 1, FIT),
        ("run/stages_begun", lambda _: 4, RANGE),
        ("measurements/nemd", lambda _: None, FIT),
        ("measurements/nemd/heat_flow/axis", lambda _: 3, RANGE),
        ("measurements/nemd/blocks/steps", lambda _: 10**6, FIT),
        ("measurements/nemd/table", lambda rows: rows[:, 1:], " has the wrong shape"),
        ("results/list/rank", first(3), RANGE),
    ],
    "tension": [
        ("measurements/loading/peak/row", lambda _: 999, FIT),
        ("measurements/cutoff_warning/table", first(64), FIT),
    ],
}


@pytest.mark.parametrize("kind", WRONG_FIELDS)
def test_a_wrong_field_is_refused_by_name(kind):
    config = stopped(kind)
    whole = CHECKPOINT.read_bytes()
    for path, how, why in WRONG_FIELDS[kind]:
        CHECKPOINT.write_bytes(whole)
        change(path, how)
        named = "/".join(path.split("/")[:2]) if why == FIT else path
        assert f"field {named}{why}" in refusal(config)


def test_an_unknown_measurement_and_a_newer_format_are_refused():
    config = stopped("nve")
    with edited() as file:
        file.create_group("measurements/viscosity")
    assert f"field measurements/viscosity{UNKNOWN}" in refusal(config)
    data = CHECKPOINT.read_bytes()
    seal(data[:24] + b"\3" + data[25:-4])
    assert "has format 3, and this md-run reads formats up to 2" in refusal(config)


@pytest.mark.parametrize("version", [1, 2])
def test_damage_is_refused(version):
    config = take(DATA / "format-1" / "nemd.h5md") if version == 1 else stopped("nemd")
    config = config.replace("nemd.h5md", "run.h5md")
    data = CHECKPOINT.read_bytes()
    for at in (0, 24, 512, len(data) // 2, len(data) - 1):
        CHECKPOINT.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        assert "is damaged: its checksum is wrong" in refusal(config)
    seal(data[: len(data) // 2])
    assert "is damaged" in refusal(config)
