"""A run that is stopped and resumed gives the file of an unbroken run, to the bit."""

import shutil
from pathlib import Path

import h5py
import pytest
from conftest import DATA, SHEET, from_file, sheet
from resuming import (
    NVT,
    RAMPS,
    STAGES,
    assert_close,
    assert_same,
    contents,
    go,
    passivated_study,
    stop_at,
    study,
)


def unbroken(config):
    go(config, "--output", "whole.h5md", "--overwrite")
    return contents("whole.h5md")


@pytest.mark.parametrize("kind", STAGES)
def test_resuming_changes_no_bit(kind):
    config = study(kind)
    expected = unbroken(config)
    # In the first stage, at its end, twice within the second, and in or at the start of the third.
    for step, how in ((31, "kill"), (57, "stop"), (101, "kill"), (193, "stop"), (268, "kill")):
        stop_at(step, config, "--resume", how=how)
    assert "resumed      at step 268" in go(config, "--resume").stdout
    assert_same(contents(), expected)
    assert sorted(path.name for path in Path().glob("run*")) == [
        "run.cfg",
        "run.h5md",
        "run.h5md.ckpt",
    ]


REBO, AIREBO = 'rebo = "brenner-2002";', 'airebo = "stuart-2000"; inner_cutoff = 2.0;'


@pytest.mark.parametrize(
    ("kind", "potential"),
    [(kind, REBO) for kind in ("nve", "quasi-static", "indentation", "green-kubo", "nemd")]
    + [(kind, AIREBO) for kind in ("tension", "hnemd", "pairs-and-walls")],
)
def test_resuming_changes_no_bit_with_hydrogen(kind, potential):
    config = passivated_study(kind, potential)
    stop_at(101, config)
    assert "resumed      at step 101" in go(config, "--resume").stdout
    assert_same(contents(), unbroken(config))


def nep_study(kind):
    """The model is made up, so the sheet has no bond length of its own."""
    shutil.copy(DATA / "reference/nep/made_C.nep", "nep.txt")
    config = passivated_study(kind, 'nep = "nep.txt";')
    return config.replace('passivate = "H";', "bond = 1.42;")


@pytest.mark.parametrize("kind", ["nve", "hnemd", "pairs-and-walls"])
def test_resuming_changes_no_bit_with_nep(kind):
    config = nep_study(kind)
    stop_at(101, config)
    assert "resumed      at step 101" in go(config, "--resume").stdout
    assert_same(contents(), unbroken(config))


def test_a_checkpoint_knows_its_nep_model_by_its_numbers():
    config = nep_study("nve")
    stop_at(31, config)
    text = Path("nep.txt").read_text()
    for old, new in (("1.1821625e-02", "1.1821626e-02"), ("cutoff 5.5", "cutoff 5.4")):
        Path("nep.txt").write_text(text.replace(old, new))
        assert "potential.nep: is not as it was" in go(config, "--resume", status=2).stderr
    Path("moved.txt").write_text(text.replace("200 60", "20 6"), newline="\r\n")
    assert "at step 31" in go(config.replace("nep.txt", "moved.txt"), "--resume").stdout


def test_a_run_cannot_resume_with_another_potential_or_other_edges():
    config = passivated_study("nve", REBO)
    stop_at(31, config)
    for old, new, key in (
        (REBO, AIREBO, "potential.airebo"),
        (REBO, REBO + "inner_cutoff = 2.0;", "potential.inner_cutoff"),
        ('passivate = "H";', "", "structure.passivate"),
    ):
        assert (
            f"{key}: is not as it was" in go(config.replace(old, new), "--resume", status=2).stderr
        )


@pytest.mark.parametrize("kind", [kind for kind in STAGES if kind not in RAMPS])
def test_a_finished_run_is_extended(kind):
    go(study(kind, steps=93, last=None))
    go(study(kind, last=None), "--resume")
    assert_same(contents(), unbroken(study(kind, last=None)))
    go(study(kind), "--resume")
    assert_same(contents(), unbroken(study(kind)))


def test_a_long_sheet_resumes_with_bonds_breaking():
    """Lists are rebuilt at other steps, and a double no longer holds a GPU's positions."""
    config = SHEET.replace("[5, 3]", "[300, 2]; vacancies = 0.02").replace("600", "9000")
    config = config.replace("steps = 25", "steps = 900; timestep = 0.2").replace("= 10", "= 300")
    stop_at(433, config)
    go(config, "--resume")
    assert_same(contents(), unbroken(config))


@pytest.mark.parametrize("steps", [0, 25])
def test_an_added_stage_may_be_the_first_to_change_the_cell(steps):
    config = SHEET.replace("25", str(steps))
    go(config)
    config = config.replace("} );", '}, { ensemble = "npt"; temperature = 300; steps = 20; } );')
    go(config, "--resume")
    assert_same(contents(), unbroken(config))


@pytest.mark.parametrize("kind", ["nve", "tension", "hnemd", "nemd"])
def test_another_backend_takes_over(kind):
    config = study(kind)
    stop_at(101, config)
    stop_at(193, config, "--resume", "--backend", "reference")
    go(config, "--resume")
    assert_close(contents(), unbroken(config), 1e-3)


def snapshot():
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in Path().glob("run*md*")}


@pytest.mark.parametrize(
    "config", [study("hnemd"), SHEET.replace("25", "0")], ids=["long", "empty"]
)
@pytest.mark.parametrize("more", ["", "replicas = 2;"])
def test_resuming_a_finished_run_changes_nothing(config, more):
    go(config + more, "--resume")
    before = snapshot()
    go(config + more, "--resume")
    assert snapshot() == before


def test_replicas_and_sweeps_resume():
    more = 'replicas = 2; sweep = { key = "stages.[1].temperature"; values = [200, 400]; };'
    config = study("hnemd", last=None) + more
    stop_at(101, config, how="stop")
    stop_at(193, config, "--resume")
    go(config, "--resume")
    assert_same(contents(), unbroken(config))

    longer = study("hnemd", steps=300, last=None) + more
    go(longer, "--resume")
    assert_same(contents(), unbroken(longer))
    assert_same(contents("run.3.h5md"), contents("whole.3.h5md"))


def test_a_replica_has_the_same_bits_alone_as_in_company():
    config = study("hnemd").replace("[4, 4]", "[30, 4]")
    go(config + "replicas = 5;")
    with h5py.File("run.4.h5md") as file:
        assert_same(contents("run.4.h5md"), unbroken(file["parameters/config"].asstr()[()]))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("seed=2", "seed: is not as it was"),
        ("structure.cells=[4, 5]", "structure.cells: is not as it was"),
        ("potential.tersoff=lindsay-broido-rescaled", "potential.tersoff: is not"),
        ("potential.inner_cutoff=2.0", "potential.inner_cutoff: is not"),
        ("stages.[1].temperature=301", "stages.[1].temperature: is not"),
        ("stages.[2].timestep=0.5", "stages.[2].timestep: is not"),
        ("groups.[0].y=[-1, 4]", "groups.[0].y: is not"),
        ("stages.[0].steps=60", "stages.[0].steps: the checkpoint has 57, and the stage has ended"),
        ("stages.[1].steps=300", "stages.[1].steps: the checkpoint has 211, and the stage ramps"),
        ("stages.[2].steps=10", "cannot be shortened"),
        ("stages=({ steps = 57; })", "a stage cannot be removed"),
        ('output.fields=["position"]', "output.fields: is not"),
        ("output.trajectory_every=0", "output.trajectory_every: is not"),
    ],
)
def test_other_changes_are_refused(change, expected):
    stop_at(101, study("ramp"))
    before = snapshot()
    assert expected in go(study("ramp"), "--resume", "--set", change, status=2).stderr
    assert snapshot() == before


def test_intervals_may_change_and_inputs_may_move():
    Path("a.xyz").write_text("2\n\nC 0 0 0\nC 1.4 0 0\n")
    go(from_file("a.xyz", steps=10), "--set", "output.trajectory_every=5")
    Path("a.xyz").rename("b.xyz")
    go(from_file("b.xyz", steps=20), "--resume", "--set", "output.trajectory_every=4")
    with h5py.File("run.h5md") as file:
        assert list(file["particles/trajectory/position/step"]) == [0, 5, 10, 12, 16, 20]
    Path("b.xyz").write_text("2\n\nC 0 0 0\nC 1.5 0 0\n")
    assert "structure.file: is not" in go(from_file("b.xyz", steps=30), "--resume", status=2).stderr


def test_a_new_run_backs_up_the_checkpoint_with_its_output():
    go(SHEET)
    go(SHEET, "--set", "seed=2")
    longer = SHEET.replace("25", "40")
    go(longer, "--resume", "--output", "run.backup-1.h5md")
    assert_same(contents("run.backup-1.h5md"), unbroken(longer))


DAMAGE = {
    "flipped": lambda data: data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
    "cut": lambda data: data[: len(data) // 2],
    "empty": lambda data: b"",
    "text": lambda data: SHEET.encode(),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_checkpoint_is_refused(damage):
    go(SHEET)
    checkpoint = Path("run.h5md.ckpt")
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    before = snapshot()
    assert "run.h5md.ckpt is damaged" in go(SHEET, "--resume", status=2).stderr
    assert snapshot() == before


def test_an_output_that_is_not_the_checkpoints_is_refused():
    go(SHEET.replace("25", "5"), "--output", "short.h5md")
    go(SHEET)
    shutil.copy("short.h5md", "run.h5md")
    assert "lacks some of what was written" in go(SHEET, "--resume", status=2).stderr
    Path("run.h5md").unlink()
    assert "cannot resume with run.h5md: No such file" in go(SHEET, "--resume", status=2).stderr


def test_a_sheet_rebounds_alike_with_one_launch_for_each_step():
    """In the persistent kernel, each tile reflects the atoms of its halo by itself."""
    config = sheet([8, 6], f"{{ {NVT} steps = 150; }}") + (
        'potential = { walls = ( { axis = "z"; position = -0.03; reflect = true; },\n'
        '                        { axis = "z"; position = 0.03; reflect = true; } ); };\n'
        'output = { trajectory_every = 150; precision = "double"; };'
    )
    expected = unbroken(config)
    assert 0.029 < abs(expected["particles/trajectory/position/value"][-1, :, 2]).max() <= 0.03
    go(config, "--set", "engine.diagnostics.many_steps=false")
    assert_same(contents(), expected)
