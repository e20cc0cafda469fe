"""md-convert on other programs' files, and topologies for MDAnalysis."""

import gzip
import lzma
import os
import shlex
import shutil
import sys
from pathlib import Path

import ase.build
import ase.io
import MDAnalysis
import numpy as np
import pytest
from ase.constraints import FixAtoms, FixBondLength
from conftest import BIN, DATA, DOUBLE, energies, from_file, md_run, refusal, run

sys.path.insert(0, str(BIN / "../python"))
from mdrun import Output, convert

FAULTS = DATA / "faults"


def follow_the_advice(name, title):
    message = refusal(from_file(name))
    assert title in message
    command = shlex.split(message[message.index("md-convert") :])
    run(*command)
    return command[-1]


def assert_read(path, atoms, potential):
    assert len(ase.io.read(path)) == atoms
    assert "does not use" not in md_run(from_file(path), *DOUBLE, "--overwrite").stderr
    assert energies()[0] == pytest.approx(potential, abs=5e-5)


def test_the_printed_command_converts_a_cif():
    shutil.copy(FAULTS / "plain.cif", "it's plain")
    assert_read(follow_the_advice("it's plain", "is a CIF file"), 8, -63.25605)


def test_the_symmetry_of_a_cif_is_applied():
    convert.convert("", FAULTS / "symmetry.cif", Path("a.xyz"), 1)
    assert_read("a.xyz", 4, -31.8775)


def test_a_compressed_file_is_read_as_md_run_reads_it():
    Path("a.data.gz").write_bytes(gzip.compress((FAULTS / "real-units.data").read_bytes()))
    md_run(from_file(follow_the_advice("a.data.gz", "gzip")), *DOUBLE, "--overwrite")
    assert energies()[1] == pytest.approx(0.49626, abs=1e-5)
    assert [name for name in os.listdir() if ".part" in name] == []


def test_a_trajectory_keeps_masses_velocities_and_fixed_atoms():
    frames = [ase.build.graphene(size=(2, 2, 1), vacuum=5) for _ in range(3)]
    for k, atoms in enumerate(frames):
        atoms.set_masses(np.linspace(12, 13, 8))
        atoms.set_velocities(np.full((8, 3), 0.01 * k))
        atoms.set_constraint(FixAtoms([1, 4]))
    ase.io.write("a.traj", frames)
    convert.convert("", Path("a.traj"), Path("a.xyz"), 2)
    _, last = ase.io.read("a.xyz", ":")
    assert last.constraints[0].index.tolist() == [1, 4]
    assert last.pbc.tolist() == [True, True, False]
    for name in ("positions", "masses", "momenta"):
        np.testing.assert_allclose(last.arrays[name], frames[2].arrays[name], atol=1e-8)


def test_what_xyz_cannot_hold_is_refused():
    text = (FAULTS / "plain.cif").read_text().replace("fract_z", "fract_z\n_atom_site_occupancy")
    Path("a.cif").write_text(
        "".join(f"{line} 0.5\n" if " C " in line else f"{line}\n" for line in text.splitlines())
    )
    with pytest.raises(ValueError, match="partly occupied"):
        convert.structure_of(ase.io.read("a.cif"))
    with pytest.raises(ValueError, match="FixBondLength"):
        convert.structure_of(ase.Atoms("C2", constraint=FixBondLength(0, 1)))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.xyz.xz",
            lzma.compress(b"1\n\nC 0 0 0\n"),
            "xz. Convert it with: md-convert a.xyz.xz a.xyz",
        ),
        ("a.ent", b"TITLE sheet\nCRYST1 1 1 1\n", "is a PDB file"),
        ("a.gro", b"sheet\n1\n", "is a GROMACS file"),
        ("XDATCAR", b"t\n1\n9 0 0\n0 9 0\n0 0 9\nC\n1\nDirect configuration= 1\n", "XDATCAR. Con"),
        ("geometry.in", b"atom 0 0 0 C\n", "If ASE reads its format, convert it with: md-convert"),
    ],
    ids=range(5),
)
def test_md_run_names_other_formats(name, content, expected):
    Path(name).write_bytes(content)
    assert expected in refusal(from_file(name)).replace("./", "")


def test_every_frame_of_a_dump_is_converted():
    Path("a.xyz").write_text("precious")
    assert "--elements" in run("md-convert", FAULTS / "sheet.dump", "a.xyz", status=2).stderr
    assert os.listdir() == ["a.xyz"]
    run("md-convert", FAULTS / "sheet.dump", "a.xyz", "--elements=C")
    expected = ase.io.read(FAULTS / "sheet.dump", ":", "lammps-dump-text", specorder=["C"])
    assert ase.io.read("a.xyz", ":") == expected


def test_mdanalysis_gets_masses_and_elements():
    isotope = 'isotope = { element = "B"; mass = 11.009; fraction = 0.5; };'
    md_run(
        f'structure = {{ lattice = "hbn"; cells = [3, 2]; {isotope} }};'
        'potential = { tersoff = "kinaci-2012"; }; stages = ( { steps = 10; } );'
    )
    run("md-convert", "run.h5md", "run.prmtop")
    output = Output("run.h5md")
    last = output[-1]
    assert set(last.get_masses()) == {10.81, 11.009, 14.007}
    for universe in (MDAnalysis.Universe("run.prmtop", "run.h5md"), output.universe()):
        assert universe.atoms.masses.tolist() == last.get_masses().tolist()
        assert universe.atoms.elements.tolist() == last.get_chemical_symbols()
        assert len(universe.select_atoms("name B")) == 12
        assert (universe.trajectory[-1].positions == last.positions).all()
        assert len(output) == len(universe.trajectory)
