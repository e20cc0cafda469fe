"""Draws what an md-run output holds: its results, its thermo series and its atoms."""

import argparse
import csv
import sys
from collections.abc import Sequence
from pathlib import Path

import h5py

from .._library import InputError
from ..output import Output
from .charts import Chart, charts_of
from .draw import save_animation, save_picture
from .sheet import COLOURS, view_of

MOST_ANIMATED_FRAMES = 200


def _as_text(text: str) -> str:
    """A spreadsheet would take these first characters for a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def write_csv(path: Path, charts: Sequence[Chart]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["chart", "curve", "x_label", "y_label", "x", "y", "error"])
        for chart in charts:
            for curve in chart.curves:
                words = [*map(_as_text, (chart.title, curve.label, chart.x_label, chart.y_label))]
                errors = [""] * len(curve.x) if curve.error is None else curve.error.tolist()
                rows = zip(curve.x.tolist(), curve.y.tolist(), errors, strict=True)
                writer.writerows([*words, *row] for row in rows)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="md-plot", description=__doc__)
    add = parser.add_argument
    add("file", type=Path, help="an .h5md file")
    add("--output", type=Path, help="the picture: .png, .pdf or .svg (FILE as .png or .gif)")
    add("--csv", type=Path, help="also write the series to this file")
    add("--colour", "--color", choices=COLOURS, default="height", help="of the atoms (height)")
    add("--layer", type=int, metavar="ID", help="draw this layer alone (all, or the top one)")
    add("--repeat", type=int, choices=range(1, 9), metavar="N", help="draw N by N cells, up to 8")
    add("--frame", type=int, default=-1, help="of the atoms, from 0 (the last)")
    add("--sheet", action="store_true", help="draw the atoms alone")
    add("--animate", action="store_true", help="draw the atoms through the run, as a .gif")
    return parser.parse_args()


def plot(arguments: argparse.Namespace) -> Path:
    output = Output(arguments.file)
    path: Path = arguments.output or arguments.file.with_suffix(
        ".gif" if arguments.animate else ".png"
    )
    frames, charts = len(output), list(charts_of(output))
    for target in (path, arguments.csv):
        if target and target.exists() and h5py.is_hdf5(target):
            raise InputError(f"{target} is a run's output, and is not to be overwritten")
    if not frames and (arguments.sheet or arguments.animate or not charts):
        raise InputError("it has no frame of positions to draw")
    if frames and not -frames <= arguments.frame < frames:
        raise InputError(f"its frames are 0 to {frames - 1}")
    choice = (arguments.colour, arguments.layer, arguments.repeat)
    if arguments.animate:
        chosen = range(0, frames, -(-frames // MOST_ANIMATED_FRAMES))
        save_animation(path, [view_of(output, frame, *choice) for frame in chosen])
    else:
        view = view_of(output, arguments.frame, *choice) if frames else None
        save_picture(path, [] if arguments.sheet else charts, view)
    if arguments.csv:
        write_csv(arguments.csv, charts)
    return path


def main() -> int:
    arguments = parse_arguments()
    try:
        print(plot(arguments))
    except (OSError, KeyError, ValueError) as error:
        cause = "it is not an output of md-run" if isinstance(error, KeyError) else error
        print(f"md-plot: error: {arguments.file}: {cause}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
