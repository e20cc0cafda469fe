"""md-plot and md-convert. test_studies.py draws each study."""

import csv
from pathlib import Path

import ase.io
import numpy as np
import pytest
from conftest import SHEET, md_run, results, run, sheet
from PIL import Image
from resuming import contents, study

ATOMS = "particles/trajectory"


def test_the_csv_has_the_series_and_names_stay_text():
    name = "=1+$x^$\\x1b"
    stage = f'{{ name = "{name}"; steps = 300; tension = {{ rate = 1e-5; }}; }}'
    md_run(sheet([4, 2], stage))
    assert run("md-plot", "run.h5md", "--csv", "run.csv").stderr == ""
    with open("run.csv", encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["curve"] == "nominal"]
    assert rows[0]["chart"] == "'=1+$x^$\x1b: stress against strain"
    assert rows[0]["y_label"] == "stress (GPa)"
    assert [float(row["y"]) for row in rows] == results("=1+$x^$\x1b")["nominal_stress"].tolist()


def test_each_colour_gives_its_own_picture_and_an_animation_each_frame():
    md_run(
        SHEET, "--set", "structure.vacancies=0.05", "--set", 'output.fields=["position","virial"]'
    )
    pictures = set()
    for colour in ("height", "stress", "coordination"):
        run("md-plot", "run.h5md", "--sheet", "--colour", colour)
        pictures.add(Path("run.png").read_bytes())
    assert len(pictures) == 3
    run("md-plot", "run.h5md", "--animate")
    with Image.open("run.gif") as animation:
        assert animation.n_frames == 4


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["none.h5md"], "No such file"),
        (["run.cfg"], "signature not found"),
        (["run.h5md", "--colour", "stress"], '"virial" among output.fields'),
        (["run.h5md", "--frame", "4"], "its frames are 0 to 3"),
        (["run.h5md", "--csv", "run.h5md"], "not to be overwritten"),
    ],
)
def test_what_cannot_be_drawn(arguments, expected):
    md_run(SHEET)
    assert expected in run("md-plot", *arguments, status=2).stderr


def test_a_converted_trajectory_is_the_same_in_ase():
    md_run(study("tension"))
    run("md-convert", "run.h5md", "all.xyz")
    run("md-compare", "run.h5md", "all.xyz", "--position=0", "--force=0", "--energy=0")
    run("md-convert", "run.h5md", "some.xyz", "--stride", "3")
    frames, stored = ase.io.read("some.xyz", ":"), contents()
    assert [frame.info["step"] for frame in frames] == [0, 120, 240]
    assert frames[2].info["time"] == 240
    assert frames[2].pbc.tolist() == [True, True, False]
    assert (frames[2].cell == stored[f"{ATOMS}/box/edges/value"][6]).all()
    assert (frames[2].arrays["site_energy"] == stored[f"{ATOMS}/energy/value"][6]).all()


def test_single_frames_convert_exactly_and_nothing_is_lost():
    md_run(SHEET, "--set", 'output.fields=["position"]')
    Path("a.xyz").write_text("precious")
    run("md-convert", "run.h5md", "a.xyz")
    last = ase.io.read("a.xyz")
    assert (np.float32(last.positions) == contents()[f"{ATOMS}/position/value"][-1]).all()
    assert "vel" not in last.arrays
    assert Path("a.backup-1.xyz").read_text() == "precious"
    assert ".xyz" in run("md-convert", "run.h5md", "run.h5md", status=2).stderr
    assert "--stride" in run("md-convert", "run.h5md", "a.xyz", "--stride=0", status=2).stderr
