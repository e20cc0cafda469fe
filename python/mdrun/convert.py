"""The half of md-convert that needs Python. Run md-convert, which calls this program."""

import bz2
import gzip
import itertools
import lzma
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ase
import ase.io
from ase.constraints import FixAtoms
from ase.io.formats import UnknownFileTypeError

_OPENERS: dict[str, Callable[[Path], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}


def unpack(compression: str, source: Path, target: Path) -> None:
    with _OPENERS[compression](source) as packed, target.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)


def structure_of(atoms: ase.Atoms) -> ase.Atoms:
    """What md-run can use of a frame. Refuses what ASE's XYZ writer would change in silence."""
    if len(atoms) == 0:
        raise ValueError("a frame has no atoms")
    for site in atoms.info.get("occupancy", {}).values():
        if len(site) > 1 or any(share not in (1, ".", "?") for share in site.values()):
            raise ValueError(f"a site is partly occupied, by {site}: choose one atom for each site")
    if ((shares := atoms.arrays.get("occupancy")) is not None) and (shares % 1).any():
        raise ValueError("a site is partly occupied: choose one atom for each site")
    fixed: set[int] = set()
    for constraint in atoms.constraints:
        if not isinstance(constraint, FixAtoms) and not all(getattr(constraint, "mask", [False])):
            raise ValueError(
                f"md-run has no constraint {type(constraint).__name__}: it fixes whole atoms alone"
            )
        fixed.update(constraint.index)
    structure = ase.Atoms(atoms.numbers, atoms.positions, cell=atoms.cell, pbc=atoms.pbc)
    for name in ("masses", "momenta", "layer", "tags"):
        if atoms.has(name):
            structure.new_array(name, atoms.arrays[name])
    if fixed:
        structure.set_constraint(FixAtoms(sorted(fixed)))
    return structure


def convert(name: str, source: Path, target: Path, stride: int) -> None:
    frames = ase.io.iread(source, ":", format=name or None, do_not_split_by_at_sign=True)
    with target.open("w") as file:
        for atoms in itertools.islice(frames, 0, None, stride):
            ase.io.write(file, structure_of(atoms), format="extxyz")
        if file.tell() == 0:
            raise ValueError("it holds no structure")


def main() -> int:
    if len(sys.argv) != 6:
        print(__doc__, file=sys.stderr)
        return 2
    task, name, source, target, stride = sys.argv[1:]
    try:
        if task == "unpack":
            unpack(name, Path(source), Path(target))
        else:
            convert(name, Path(source).absolute(), Path(target), int(stride))
    except Exception as error:  # ASE's readers raise every kind for a bad file
        cause = f"{type(error).__name__}: {error}" if str(error) else "ASE cannot parse it"
        if isinstance(error, UnknownFileTypeError):
            cause = "ASE cannot tell its format: name it with --format"
        print(f"md-convert: {source}: {cause}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
