"""Seeded random input comes back unchanged from each format that md-run writes."""

import h5py
import numpy as np
import pytest
from conftest import from_file, md_run
from resuming import assert_same, contents

ARGUMENTS = ("--set", "output.precision=double", "--set", "potential.tersoff=kinaci-2012")
ATOMS = "particles/trajectory"


def write_random_structure(random, path):
    """In a cell that LAMMPS takes as it is."""
    cell = np.tril(random.uniform(-2, 2, (3, 3)), -1) + np.diag(random.uniform(6, 9, 3))
    sites = np.argwhere(random.random((3, 3, 3)) < 0.6)
    images = random.integers(-3, 4, sites.shape)
    positions = ((sites + random.uniform(0, 0.4, sites.shape)) / 3 + images) @ cell
    masses = random.choice([10.5, 12.0, 13.25], len(sites))
    velocities = random.normal(0, 10.0 ** random.integers(-9, -2), sites.shape)
    lattice = " ".join(map(str, cell.ravel()))
    with open(path, "w") as file:
        print(len(sites), file=file)
        print(f'Lattice="{lattice}" Properties=species:S:1:pos:R:3:mass:R:1:vel:R:3', file=file)
        for position, mass, velocity in zip(positions, masses, velocities, strict=True):
            print(random.choice(["B", "C", "N"]) if mass == 12 else "C", end=" ", file=file)
            print(*position, mass, *velocity, file=file)
    return positions


@pytest.mark.parametrize("seed", range(8))
def test_a_structure_survives_each_format(seed):
    positions = write_random_structure(np.random.default_rng(seed), "in.xyz")
    for name in ("a.xyz", "a.data"):
        md_run(from_file("in.xyz"), *ARGUMENTS, "--output=a.h5md", f"--set=output.structure={name}")
    first = contents("a.h5md")
    assert (first[f"{ATOMS}/position/value"][0] == positions).all()
    for name in ("a.xyz", "a.h5md"):
        md_run(from_file(name), *ARGUMENTS)
        assert_same(contents(), first)
    md_run(from_file("a.data"), *ARGUMENTS)
    for name, values in contents().items():
        if name.startswith(ATOMS):
            np.testing.assert_allclose(values, first[name], rtol=1e-12, atol=1e-13, err_msg=name)


@pytest.mark.parametrize("seed", range(8))
def test_settings_and_names_survive_the_config_the_checkpoint_and_the_output(seed):
    random = np.random.default_rng(seed)
    name = "".join(random.choice(list('ab "\\/%.=@#;{é∑\n\t\x1b'), 12))
    quoted = "".join(f"\\x{byte:02x}" for byte in name.encode())
    temperature, timestep = random.uniform(100, 900), random.uniform(0.1, 1)
    config = f"""structure = {{ lattice = "graphene"; cells = [2, 2]; }};
        seed = {random.integers(2**62)}L; velocities = {{ temperature = {temperature}; }};
        stages = ( {{ name = "{quoted}"; ensemble = "nvt"; temperature = {temperature}; steps = 9;
                     timestep = {timestep}; }}, {{ steps = 5; }} );"""
    md_run(config, "--set", "stages.[1].steps=2")
    md_run(config, "--resume")
    first = contents()
    with h5py.File("run.h5md") as file:
        assert list(file["results"]) == [name.replace("%", "%25").replace("/", "%2F")]
        stored = file["parameters/config"].asstr()[()]
    md_run(stored)
    assert_same(contents(), first)
    assert md_run(stored, "--check").stdout.startswith(stored)
