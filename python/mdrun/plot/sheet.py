"""The atoms of a frame, seen from above and coloured."""

import re
from dataclasses import dataclass
from typing import Any

import ase
import numpy as np
from numpy.typing import NDArray

from .._library import InputError
from ..output import Output

COLOURS = ("height", "stress", "coordination")
N_PER_M = 16.02176634  # in 1 eV/Å²
AREA_OF_AN_ATOM = 2.69  # Å², in graphene
ATOM_WIDTH, HYDROGEN_WIDTH = 1.9, 1.0  # Å

# The inner and then the outer cutoffs of C-C, C-H and H-H, in every built-in REBO and AIREBO.
REBO_CUTOFFS = (1.7, 1.3, 1.1, 2.0, 1.8, 1.7)

Regions = dict[tuple[str, str], tuple[float, float]]


@dataclass(frozen=True)
class View:
    title: str
    axes: str  # their letters: across, up, and toward the eye
    places: NDArray[Any]
    values: NDArray[Any]
    label: str
    widths: NDArray[Any]  # the same in every frame


def _tersoff_regions(potential: str) -> Regions:
    return {
        (entry[0], entry[1]): (float(entry[13]), float(entry[14]))
        for entry in np.reshape(potential.split(), (-1, 17)).tolist()
        if entry[1] == entry[2] and entry[0] in ase.data.atomic_numbers
    }


def _rebo_regions(potential: str) -> Regions:
    """A file begins with its cutoffs, one a line. The text of a built-in set has no numbers."""
    cutoffs = [float(word) for word in re.findall(r"^\s*(\S+)", potential, re.MULTILINE)[:6]]
    inner, outer = np.reshape(cutoffs or REBO_CUTOFFS, (2, 3))
    regions = zip((outer + inner) / 2, (outer - inner) / 2, strict=True)
    return dict(zip([("C", "C"), ("C", "H"), ("H", "H")], regions, strict=True))


def _bond_lengths(output: Output) -> dict[tuple[str, str], float]:
    """The middle of each pair's switching region, as in output.structure_columns."""
    with output.open() as file:
        potential, config = (file["parameters"][n].asstr()[()] for n in ("potential", "config"))
    potential = re.sub("#.*", "", potential)
    rebo = re.search(r"^potential = \{ (ai)?rebo = ", config, re.MULTILINE)
    inner = re.search(r"^potential = .* inner_cutoff = ([^;]+);", config, re.MULTILINE)
    lengths = {}
    for pair, (middle, half) in (_rebo_regions if rebo else _tersoff_regions)(potential).items():
        raised = inner and (
            pair == ("C", "C") if rebo else middle - half <= float(inner[1]) < middle + half
        )
        lengths[pair] = (float(inner[1]) + middle + half) / 2 if inner and raised else middle
    return lengths


def _colours(output: Output, atoms: ase.Atoms, colour: str, normal: int) -> tuple[Any, str]:
    if colour == "height":
        return atoms.positions[:, normal] - np.median(atoms.positions[:, normal]), "height (Å)"
    if colour == "coordination":
        from ase.neighborlist import neighbor_list  # not at the top: it loads SciPy, which is slow

        bonded = neighbor_list("i", atoms, _bond_lengths(output))
        return np.bincount(bonded, minlength=len(atoms)), "neighbours"
    if "site_virial" not in atoms.arrays:
        raise InputError('colouring by stress needs "virial" among output.fields')
    tension = -atoms.arrays["site_virial"][:, ::4].sum(axis=1) / 2
    return tension / AREA_OF_AN_ATOM * N_PER_M, "mean in-plane stress (N/m)"


def view_of(output: Output, frame: int, colour: str) -> View:
    """Along the axis on which the first frame is thinnest."""
    extent = np.ptp(output[0].positions, axis=0)
    normal = 2 if extent[2] <= extent.min() else int(extent.argmin())
    across, up = (axis for axis in range(3) if axis != normal)
    if extent[up] > 2 * extent[across]:
        across, up = up, across
    atoms = output[frame]
    values, label = _colours(output, atoms, colour, normal)
    hydrogen = atoms.numbers == 1  # drawn last, since a wider atom would hide it
    order = np.lexsort((atoms.positions[:, normal], hydrogen))
    widths = np.where(hydrogen[order], HYDROGEN_WIDTH, ATOM_WIDTH)
    places = atoms.get_positions(wrap=True)[order][:, [across, up]]
    title = f"step {atoms.info['step']}, {atoms.info['time'] / 1000:g} ps"
    axes = "xyz"[across] + "xyz"[up] + "xyz"[normal]
    return View(title, axes, places, values[order], label, widths)
