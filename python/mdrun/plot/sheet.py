"""The atoms of a frame, seen from above and coloured."""

import itertools
import re
from dataclasses import dataclass, field, replace
from typing import Any

import ase
import numpy as np
from numpy.typing import NDArray

from .._library import InputError
from ..output import Output
from .stack import STACKINGS, layer_ids, local_values, top_layer

BETWEEN_LAYERS = {"spacing": "local spacing (Å)", "stacking": "local stacking"}
COLOURS = ("height", "stress", "coordination", *BETWEEN_LAYERS)
N_PER_M = 16.02176634  # in 1 eV/Å²
AREA_OF_AN_ATOM = 2.69  # Å², in graphene
ATOM_WIDTH, HYDROGEN_WIDTH = 1.9, 1.0  # Å
FILLING_WIDTH = 3.0  # Å: atoms this wide cover a honeycomb's hexagons
WIDEST_LATTICE = 50  # Å: in a wider map, open hexagons would hide the pattern
MOST_REPEATED = 50_000  # atoms, unless more cells are asked for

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
    colour_map: str = "viridis"
    ticks: dict[float, str] = field(default_factory=dict)  # which also span the colours
    outline: NDArray[Any] | None = None  # of the periodic cell, if several are drawn
    window: NDArray[Any] | None = None  # the lowest and the highest corner of those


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


def _colours(
    output: Output, atoms: ase.Atoms, colour: str, normal: int, chosen: NDArray[Any]
) -> tuple[Any, str]:
    if colour in BETWEEN_LAYERS:
        layer = layer_ids(atoms)[chosen][0]
        return local_values(atoms, layer, normal, colour), BETWEEN_LAYERS[colour]
    if colour == "height":
        heights = atoms.positions[chosen, normal]
        return heights - np.median(heights), "height (Å)"
    if colour == "coordination":
        from ase.neighborlist import neighbor_list  # not at the top: it loads SciPy, which is slow

        bonded = neighbor_list("i", atoms, _bond_lengths(output))
        return np.bincount(bonded, minlength=len(atoms))[chosen], "neighbours"
    if "site_virial" not in atoms.arrays:
        raise InputError('colouring by stress needs "virial" among output.fields')
    tension = -atoms.arrays["site_virial"][chosen, ::4].sum(axis=1) / 2
    return tension / AREA_OF_AN_ATOM * N_PER_M, "mean in-plane stress (N/m)"


def _thinnest_axis(atoms: ase.Atoms) -> int:
    extent = np.ptp(atoms.positions, axis=0)
    return 2 if extent[2] <= extent.min() else int(extent.argmin())


def _chosen_layer(first: ase.Atoms, colour: str, layer: int | None) -> int | None:
    ids = layer_ids(first)
    if layer is None and colour in BETWEEN_LAYERS:
        return top_layer(first, _thinnest_axis(first[ids == ids[0]]))
    if layer is not None and layer not in ids:
        raise InputError(f"it has no layer {layer}: its ids are {ids.min()} to {ids.max()}")
    return layer


def _edges_in_view(atoms: ase.Atoms, seen: list[int]) -> NDArray[Any]:
    """The periodic vectors that lie across the line of sight."""
    across = np.linalg.norm(atoms.cell.array[:, seen], axis=1) > 0.99 * atoms.cell.lengths()
    edges: NDArray[Any] = atoms.cell.array[atoms.pbc & across][:, seen]
    return edges


def _window(edges: NDArray[Any], repeat: int) -> NDArray[Any]:
    """A rectangle about the cell's middle, which is as wide and as high as so many cells."""
    corners: NDArray[Any] = (
        edges.sum(axis=0) + np.outer([-1, 1], repeat * abs(edges).max(axis=0))
    ) / 2
    return corners


def _images_in(window: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    """The multiples of the edges by which cells are shifted that reach into the window."""
    corners = np.array(list(itertools.product(*window.T))) @ np.linalg.inv(edges)
    low, high = np.floor(corners.min(axis=0) - 0.01), np.ceil(corners.max(axis=0) + 0.01)
    return np.array(list(itertools.product(*map(np.arange, low, high))))


def _repeated(view: View, first: NDArray[Any], edges: NDArray[Any], repeat: int) -> View:
    """The cells are chosen by the `first` frame's edges, so that each frame has as many."""
    window = _window(first, repeat)
    shifts = _images_in(window, first) @ edges
    return replace(
        view,
        places=(view.places[:, None] + shifts).reshape(-1, 2),
        values=view.values.repeat(len(shifts)),
        widths=view.widths.repeat(len(shifts)),
        outline=np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) @ edges,
        window=window,
    )


def view_of(
    output: Output, frame: int, colour: str, layer: int | None = None, repeat: int | None = None
) -> View:
    """Along the axis on which the atoms that are drawn are thinnest in the first frame.

    A map of the spacing or stacking is of the top layer, and repeats an oblique cell, by default.
    """
    first, atoms = output[0], output[frame]
    layer = _chosen_layer(first, colour, layer)
    chosen = np.full(len(atoms), True) if layer is None else layer_ids(atoms) == layer
    extent, normal = np.ptp(first.positions[chosen], axis=0), _thinnest_axis(first[chosen])
    across, up = (axis for axis in range(3) if axis != normal)
    if extent[up] > 2 * extent[across]:
        across, up = up, across
    values, label = _colours(output, atoms, colour, normal, chosen)
    hydrogen = atoms.numbers[chosen] == 1  # drawn last, since a wider atom would hide it
    order = np.lexsort((atoms.positions[chosen, normal], hydrogen))
    places = atoms.get_positions(wrap=True)[chosen][order][:, [across, up]]

    edges = _edges_in_view(first, [across, up])
    if repeat and repeat > 1 and len(edges) != 2:
        raise InputError("--repeat needs a cell that is periodic across the picture")
    is_map = colour in BETWEEN_LAYERS
    oblique = len(edges) == 2 and abs(edges[0] @ edges[1]) > 0.1 * abs(np.linalg.det(edges))
    repeat = repeat or 1 + (is_map and oblique and len(places) < MOST_REPEATED)
    width = FILLING_WIDTH if is_map and repeat * extent.max() > WIDEST_LATTICE else ATOM_WIDTH

    step, time = atoms.info["step"], atoms.info["time"]
    title = f"step {step}, {time / 1000:g} ps" if time else f"step {step}"
    title = title if layer is None else f"layer {layer}, {title}"
    axes = "xyz"[across] + "xyz"[up] + "xyz"[normal]
    widths = np.where(hydrogen[order], HYDROGEN_WIDTH, width)
    view = View(title, axes, places, values[order], label, widths)
    if colour == "stacking":
        view = replace(view, colour_map="inferno", ticks=STACKINGS)
    if repeat == 1:
        return view
    return _repeated(view, edges, _edges_in_view(atoms, [across, up]), repeat)
