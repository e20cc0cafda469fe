"""A resume takes only the checkpoint's own output, and keeps its first box."""

import shutil
from pathlib import Path

import h5py
import pytest
from conftest import DATA, SHEET, broken_at, from_file, md_run, sheet
from resuming import NPT, assert_same, contents

OFF = "output = { trajectory_every = 0; thermo_every = 0; };"


def assert_refused(config, why, *arguments):
    before = {path: path.read_bytes() for path in Path().glob("run.h5md*")}
    for check in ([], ["--check"]):
        message = md_run(config, "--resume", *arguments, *check, status=2).stderr
        assert "it is not this checkpoint's output" in message
        assert why in message
    assert {path: path.read_bytes() for path in Path().glob("run.h5md*")} == before


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (("--set", "seed=2"), "its config differs in seed"),
        (("--set", "velocities.temperature=601"), "velocities.temperature"),
        (("--set", "output.trajectory_every=5"), "its rows are at other steps"),
        (("--precision", "double"), "another backend"),
    ],
)
@pytest.mark.parametrize("steps", [25, 40], ids=["finished", "extended"])
def test_another_runs_output_is_refused(other, why, steps):
    md_run(SHEET)
    md_run(SHEET, *other, "--output", "other.h5md")
    shutil.copy("other.h5md", "run.h5md")
    assert_refused(SHEET.replace("25", str(steps)), why)


def test_an_input_file_with_other_atoms_makes_another_run():
    for bond, output in ((1.4, "other.h5md"), (1.5, "run.h5md")):
        Path("a.xyz").write_text(f"2\n\nC 0 0 0\nC {bond} 0 0\n")
        md_run(from_file("a.xyz", OFF, steps=5), "--output", output)
    shutil.copy("other.h5md", "run.h5md")
    assert_refused(from_file("a.xyz", OFF, steps=9), "it began with other input")


def test_the_output_of_an_identical_run_or_of_a_later_step_is_taken():
    longer = SHEET.replace("25", "40")
    md_run(longer, "--output", "whole.h5md")
    md_run(
        longer, "--set", "output.checkpoint_every=13", env=broken_at("kill", "ckpt", 0), status=-9
    )
    shutil.copy("whole.h5md", "run.h5md")
    assert "at step 13" in md_run(longer, "--resume").stdout
    assert_same(contents(), contents("whole.h5md"))


def test_a_killed_extension_cannot_end_where_it_began():
    """Its output has lost the frame that was written only because it was the last."""
    md_run(SHEET)
    shutil.copy("run.h5md.ckpt", "kept")
    md_run(SHEET.replace("25", "40"), "--resume")
    shutil.copy("kept", "run.h5md.ckpt")
    assert "it lacks the last step" in md_run(SHEET, "--resume", status=2).stderr
    md_run(SHEET.replace("25", "30"), "--resume")


def add(path, amount):
    def change(file):
        file[path][...] = file[path][...] + amount

    return change


def other_seed(file):
    config = file["parameters/config"]
    config[()] = config.asstr()[()].replace("seed = ", "seed = 7")


@pytest.mark.parametrize(
    ("stem", "change", "why"),
    [
        ("green-kubo", other_seed, "seed"),
        ("hnemd", add("thermo/conserved_energy/value", 1e-6), "its energies differ"),
        ("tension", add("particles/trajectory/mass", 1), "it has other atoms"),
        ("cpu-double-npt", add("particles/trajectory/position/value", 0.1), "its positions differ"),
    ],
)
def test_an_older_output_is_told_apart_by_its_contents(stem, change, why):
    for suffix in ("", ".ckpt"):
        shutil.copy(DATA / f"format-1/{stem}.h5md{suffix}", f"run.h5md{suffix}")
    shutil.copy(DATA / "format-1/far-sheet.xyz", ".")
    with h5py.File("run.h5md", "r+") as file:
        config = file["parameters/config"].asstr()[()]
        change(file)
    assert_refused(config, why, "--output", "run.h5md")


@pytest.mark.parametrize("thermo", [100, 0])
def test_with_frames_off_the_box_stays_the_first_cell(thermo):
    config = sheet([4, 3], f"{{ {NPT} steps = 300; }}, {{ steps = 100; }}")
    config += f"output = {{ trajectory_every = 0; thermo_every = {thermo}; }};"
    md_run(config)
    for steps in (200, 300):
        md_run(config, "--resume", "--set", f"stages.[1].steps={steps}")
    edges = contents()["particles/trajectory/box/edges"]
    assert edges.diagonal()[:2] == pytest.approx([9.968, 12.949], abs=5e-4)
    md_run(config, "--set", "stages.[1].steps=300", "--output", "whole.h5md")
    assert_same(contents(), contents("whole.h5md"))
