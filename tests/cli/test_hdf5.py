"""HDF5's locks, chunk indices and kinds of string do no harm."""

import shutil
from itertools import count
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import SHEET, broken_at, from_file, long_run, md_run, run
from resuming import assert_same, contents, start

POSITIONS = "particles/trajectory/position/value"


@pytest.mark.parametrize("value", ["TRUE", "1", "BEST_EFFORT", "FALSE"])
def test_no_value_of_the_locking_variable_breaks_a_run(value, monkeypatch):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", value)
    md_run(SHEET + "replicas = 2;")
    md_run(SHEET.replace("25", "40") + "replicas = 2;", "--resume")
    run("md-convert", "run.h5md", "run.xyz")
    run("md-compare", "run.h5md", "run.xyz")

    endless = SHEET.replace("25", "1e12").replace("= 10", "= 1e9").replace("= 5", "= 0")
    md_run(endless, "--max-time", "0:0:0", status=3)
    with start(endless, "--resume") as live:
        try:
            live.stdout.readline()
            assert "in use by another run" in md_run(SHEET, "--overwrite", status=2).stderr
        finally:
            live.kill()


def index_nodes():
    """Each node of a chunk index begins with this signature."""
    return Path("run.h5md").read_bytes().count(b"TREE\1")


def stop_with_a_chunk_for_each_frame(frames):
    """512 of them fill an index as a series of 16 GB does. One step is left."""
    Path("a.xyz").write_text("2\n\nC 0 0 0\nC 1.5 0 0\n")
    every = f"trajectory_every = 1; thermo_every = 0; checkpoint_every = {frames - 1};"
    config = from_file("a.xyz", f'output = {{ {every} fields = ["position"]; }};', steps=frames)
    md_run(config, env=broken_at("stop", "ckpt", 0), status=143)
    with h5py.File("run.h5md", "r+") as file:
        covered = file[POSITIONS][:]
        del file[POSITIONS]
        file.create_dataset(POSITIONS, data=covered, chunks=(1, 2, 3), maxshape=(None, 2, 3))
    return config, covered


@long_run
@pytest.mark.parametrize(
    ("how", "frames", "new_nodes"), [("kill", 512, 2), ("kill", 972, 1), ("tear", 382, 0)]
)
def test_a_kill_while_a_chunk_index_changes_loses_no_frame(how, frames, new_nodes):
    """The root splits, a leaf splits, or a leaf of several pages gains an entry."""
    config, covered = stop_with_a_chunk_for_each_frame(frames)
    stopped = {path: path.read_bytes() for path in Path().glob("run.h5md*")}
    nodes = index_nodes()
    md_run(config, "--resume")
    assert (len(covered), index_nodes()) == (frames, nodes + new_nodes)
    expected = contents()

    for call in count(1):
        for path, data in stopped.items():
            path.write_bytes(data)
        md_run(config, "--resume", env=broken_at(how, "run.h5md", call), status=-9)
        if Path("run.h5md.ckpt.part").exists():
            break
        with h5py.File("run.h5md") as file:
            assert (file[POSITIONS][:frames] == covered).all()
        if index_nodes() > nodes:
            md_run(config, "--resume")
            assert_same(contents(), expected)
    assert index_nodes() == nodes + new_nodes


@pytest.mark.parametrize(("miscount", "status"), [(1, 0), (-1, 2)])
def test_a_leaf_that_an_older_program_left_torn_gives_no_zeros(miscount, status):
    """With an entry too many, HDF5 misses the last chunk. With one too few, that chunk is lost."""
    config, covered = stop_with_a_chunk_for_each_frame(382)
    whole, torn = (b"TREE\1\0" + (382 + more).to_bytes(2, "little") for more in (0, miscount))
    Path("run.h5md").write_bytes(Path("run.h5md").read_bytes().replace(whole, torn))
    with h5py.File("run.h5md") as file:
        assert not file[POSITIONS][-1].any()
    result = md_run(config, "--resume", "--set", "output.checkpoint_every=9", status=status)
    if status == 0:
        assert (contents()[POSITIONS][:-1] == covered).all()
    else:
        assert "it lacks some of what was written" in result.stderr


@pytest.mark.parametrize("kind", ["S8", h5py.string_dtype("ascii"), h5py.string_dtype("utf-8", 40)])
def test_a_boundary_is_read_from_any_kind_of_string(kind):
    md_run(SHEET, "--output", "ours.h5md")
    shutil.copy("ours.h5md", "theirs.h5md")
    with h5py.File("theirs.h5md", "r+") as file:
        words = np.array([b"periodic", b"periodic", b"none"], dtype=kind)
        file["particles/trajectory/box"].attrs.create("boundary", words, dtype=kind)
    md_run(from_file("theirs.h5md"))
    with h5py.File("run.h5md") as file:
        assert list(file["particles/trajectory/box"].attrs["boundary"]) == [
            *["periodic"] * 2,
            "none",
        ]
