"""Holes, Stone-Wales defects and grains, which are found by binned searches."""

import hashlib

import h5py
import numpy as np
import pytest
from conftest import DOUBLE, from_file, md_run


def positions(structure, seed=1):
    config = f"structure = {{ {structure} }}; seed = {seed}; stages = ( {{ steps = 0; }} );"
    md_run(config, *DOUBLE, "--overwrite")
    with h5py.File("run.h5md") as file:
        return file["particles/trajectory/position/value"][0]


GRAPHENE = 'lattice = "graphene"; bond = 1.44; '
GRAINS = GRAPHENE + 'shape = "polycrystal"; '


@pytest.mark.parametrize(
    ("structure", "atoms", "digest"),
    [
        (GRAPHENE + "cells = [40, 24]; holes = { count = 30; radius = 4.0; };", 3202, "8d097738"),
        (GRAPHENE + "cells = [60, 3]; holes = { count = 3; radius = 9.0; };", 482, "2e9b648a"),
        (
            GRAPHENE
            + 'shape = "primitive"; cells = [30, 9]; holes = { count = 3; radius = 8.0; };',
            319,
            "b4d1ba47",
        ),
        (GRAPHENE + "cells = [40, 24]; stone_wales = 60;", 3840, "795c3d4f"),
        (GRAPHENE + 'shape = "zigzag-ribbon"; cells = [9, 20]; stone_wales = 12;', 720, "c0897cea"),
        (GRAINS + "size = [40, 30]; grains = 1;", 419, "e6eb6663"),
        (GRAINS + "size = [70, 60]; grains = 7;", 1501, "8e59eb86"),
        (GRAINS + "size = [120, 110]; grains = 300;", 4219, "7d3b3e63"),
        (GRAINS + "size = [900, 12]; grains = 60;", 3723, "245c13a0"),
    ],
)
def test_a_seed_gives_the_structure_of_the_released_program(structure, atoms, digest):
    """The digest is of positions in units of 0.01 angstrom, so that no libm changes it."""
    found = positions(structure)
    assert (len(found), digest_of(found)) == (atoms, digest)


def digest_of(found):
    return hashlib.sha256(np.floor(found * 100 + 0.3).astype("<i8").tobytes()).hexdigest()[:8]


def test_a_hole_wider_than_the_cell_leaves_no_atom():
    config = f"structure = {{ {GRAPHENE} cells = [4, 3]; holes = {{ radius = 1e8; }}; }};"
    assert "no atom is left" in md_run(config + "stages = ( { steps = 0; } );", status=2).stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_dangling_chain_is_removed_from_either_end(order):
    ring = [(1.4 * np.cos(k * np.pi / 3), 1.4 * np.sin(k * np.pi / 3)) for k in range(6)]
    chain = [(2.8 + 1.4 * k, 0) for k in range(200)]
    with open("chain.xyz", "w") as file:
        file.write("206\n\n" + "".join(f"C {x} {y} 0\n" for x, y in (ring + chain)[::order]))
    report = md_run(from_file("chain.xyz"), "--set", "structure.crack.length=0.01").stdout
    assert ": 6 atoms," in report
