"""What there is to draw in an output, as data. The picture and the CSV are both made from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..output import Output

Array = NDArray[Any]


@dataclass(frozen=True)
class Curve:
    label: str
    x: Array
    y: Array
    error: Array | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    curves: list[Curve]
    ticks: dict[float, str] = field(default_factory=dict)
    log_x: bool = False
    log_y: bool = False
    points: bool = False  # with error bars, in place of a line with a band
    bars: bool = False
    one_colour: bool = False
    settles: bool = False  # its noisy start is not to set the scale
    least_span: float = 0  # of the y axis, which then starts no lower than 0
    legend_title: str = ""


KAPPA, FREQUENCY = "W/(m K)", "frequency (THz)"
PARTS = {"": "total", "_in_plane": "in plane", "_out_of_plane": "out of plane"}

# Title, x and its label, y and its label. A y may have PARTS.
SERIES = [
    ("indentation", "depth", "depth (Å)", "force", "force (nN)"),
    ("temperature profile", "profile_position", "position (Å)", "profile_temperature", "T (K)"),
    ("spectrum", "frequency", FREQUENCY, "kappa_spectrum", "κ (W/(m K THz))"),
    ("spectrum", "frequency", FREQUENCY, "conductance_spectrum", "G (GW/(m² K THz))"),
    ("vibrations", "frequency", FREQUENCY, "vdos", "states (1/(THz atom))"),
    ("mean free path", "frequency", FREQUENCY, "mean_free_path", "λ (Å)"),
    ("length dependence", "sample_length", "length (Å)", "kappa_of_length", f"κ ({KAPPA})"),
    ("density of states", "dos_frequency", FREQUENCY, "dos", "states (1/(THz atom))"),
]

SWEPT = {
    "kappa": KAPPA,
    "conductance": "GW/(m² K)",
    "modulus": "GPa",
    "youngs_modulus": "GPa",
    "strength": "GPa",
    "failure_strain": "1",
    "lattice_constant": "Å",
    "potential_energy": "eV/atom",
    "spacing": "Å",
    "corrugation": "Å",
    "binding_energy": "eV/atom",
    "lost_atoms": "1",
    "non_hexagons": "1",
}


def _thermo(series: dict[str, Array], atoms: int) -> Iterator[Chart]:
    """A minimiser takes steps and no time."""
    timed = series["time"][-1] > 0
    x, label = (series["time"] / 1000, "time (ps)") if timed else (series["step"], "step")
    if timed:
        yield Chart("temperature", label, "T (K)", [Curve("T", x, series["temperature"])])
    curves = [
        Curve(kind, x, 1000 * (series[f"{kind}_energy"] - series[f"{kind}_energy"][0]) / atoms)
        for kind in ("potential", "kinetic", "conserved")[: 3 if timed else 1]
    ]
    yield Chart("energies" if timed else "potential energy", label, "change (meV/atom)", curves)


def _loading(found: dict[str, Any]) -> Chart:
    curves = [Curve(kind, found["strain"], found[f"{kind}_stress"]) for kind in ("nominal", "true")]
    return Chart("stress against strain", "engineering strain", "stress (GPa)", curves)


def _running(found: dict[str, Any]) -> Chart:
    """The final error, scaled as an integral's grows with its lag and a mean's falls with time."""
    lagged = "autocorrelation" in found
    spread = (found["time"] / (found["time"][-1] or 1)) ** (0.5 if lagged else -0.5)
    curves = [
        Curve(
            f"{label}: {found[f'kappa{part}']:.0f}"
            + (f" ± {error:.0f}" if np.isfinite(error) else ""),
            found["time"] / 1000,
            found[f"running_kappa{part}"],
            error * spread if np.isfinite(error) else None,
        )
        for part, label in PARTS.items()
        if f"running_kappa{part}" in found
        for error in [found.get(f"kappa{part}_error", np.nan)]
    ]
    label = "correlation time (ps)" if lagged else "time (ps)"
    return Chart("running conductivity", label, f"κ ({KAPPA})", curves, settles=not lagged)


def _baths(found: dict[str, Any]) -> Chart:
    curves = [Curve(b, found["time"] / 1000, found[f"{b}_energy"]) for b in ("source", "sink")]
    return Chart("heat through the baths", "time (ps)", "energy (eV)", curves)


def _dispersion(found: dict[str, Any]) -> Chart:
    distance = found["path_distance"]
    labels = ["Γ" if label == "G" else label for label in found.get("path_labels", "").split("\n")]
    corners = distance[np.linspace(0, len(distance) - 1, len(labels)).round().astype(int)]
    curves = [Curve(f"mode {k}", distance, mode) for k, mode in enumerate(found["dispersion"].T)]
    ticks = dict(zip(corners, labels, strict=True))
    return Chart("phonons", "path (1/Å)", FREQUENCY, curves, ticks, one_colour=True)


def _layers(found: dict[str, Any]) -> Iterator[Chart]:
    """The two layers of a bilayer have the same spacing."""
    ids = found["layer_id"]
    ticks = {float(layer): f"{layer:.0f}" for layer in ids[:: -(-len(ids) // 12)]}
    for name in ("corrugation", "spacing")[: 1 + (len(ids) > 2)]:
        curves = [Curve(name, ids, found[f"layer_{name}"])]
        yield Chart(
            f"{name} by layer", "layer", f"{name} (Å)", curves, ticks, points=True, least_span=0.1
        )


def _defects(found: dict[str, Any]) -> Iterator[Chart]:
    """Hexagons and atoms with three bonds would dwarf the rest, so the titles count them."""
    for name, label, least, usual, title in (
        ("rings", "atoms in the ring", 3, 6, "rings other than {:.7g} hexagons"),
        ("coordination", "bonds", 0, 3, "atoms other than {:.7g} with 3 bonds"),
    ):
        counts = found[name]
        x = np.delete(np.arange(len(counts)), usual)[least:]
        ticks = {float(k): str(k) for k in x}
        curves = [Curve(name, x, counts[x])]
        yield Chart(title.format(counts[usual]), label, "count", curves, ticks, bars=True)


def _stage(found: dict[str, Any]) -> Iterator[Chart]:
    for name, chart_of in (
        ("strain", _loading),
        ("running_kappa", _running),
        ("source_energy", _baths),
        ("dispersion", _dispersion),
    ):
        if name in found:
            yield chart_of(found)
    if "layer_id" in found:
        yield from _layers(found)
    if "rings" in found:
        yield from _defects(found)
    for title, x, x_label, y, y_label in SERIES:
        curves = [Curve(PARTS[p], found[x], found[y + p]) for p in PARTS if y + p in found]
        if curves:
            log_x, log_y = x == "sample_length", y == "mean_free_path"
            yield Chart(title, x_label, y_label, curves, log_x=log_x, log_y=log_y)


def _part(curve: Curve, index: int, label: str) -> Curve:
    """One run of values along x, from a curve that has several."""
    part = slice(index * len(curve.x), (index + 1) * len(curve.x))
    return Curve(label, curve.x, curve.y[part], None if curve.error is None else curve.error[part])


def _sweep(sweep: dict[str, Any]) -> Iterator[Chart]:
    """The last axis is x. With others, a stage has its own chart, with a curve for each value."""
    *others, last = sweep.get("axes", [sweep])
    values = last["values"]
    x, ticks = values, {}
    if isinstance(values, list):
        x, ticks = np.arange(len(values)), {float(k): text for k, text in enumerate(values)}
    texts = [[v if isinstance(v, str) else f"{v:g}" for v in axis["values"]] for axis in others]
    keys = ",\n".join(axis["key"] for axis in others)
    for name, unit in SWEPT.items():
        label = f"{name.replace('_', ' ')} ({unit})"
        whole = [
            Curve(stage, x, found[name], found.get(f"{name}_error"))
            for stage, found in sweep["results"].items()
            if name in found
        ]
        if whole and not others:
            yield Chart("sweep", last["key"], label, whole, ticks, points=True)
        for curve in whole if others else ():
            curves = [_part(curve, k, ", ".join(row)) for k, row in enumerate(product(*texts))]
            title = f"{curve.label}: sweep"
            yield Chart(title, last["key"], label, curves, ticks, points=True, legend_title=keys)


def charts_of(output: Output) -> Iterator[Chart]:
    """The results first."""
    if sweep := output.sweep:
        yield from _sweep(sweep)
    for stage, found in output.results.items():
        yield from (replace(chart, title=f"{stage}: {chart.title}") for chart in _stage(found))
    thermo = output.thermo
    if len(thermo.get("step", ())) > 1:
        with output.open() as file:
            atoms = len(file["particles/trajectory/mass"])
        yield from _thermo(thermo, atoms)
