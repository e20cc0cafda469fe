"""Charts and views as matplotlib figures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .charts import Chart
from .sheet import View

PANEL, COLUMNS, DOTS_PER_INCH = (5.0, 3.8), 3, 110


def plain(text: str) -> str:
    """A user's name, which is not to be taken for mathematics or a control code."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text).replace("$", r"\$")


def _draw_chart(axes: Axes, chart: Chart) -> None:
    lines = []
    for k, curve in enumerate(chart.curves):
        colour = "C0" if chart.one_colour else f"C{k}"
        if chart.bars:
            axes.bar(curve.x, curve.y, color=colour)
            axes.set_ylim(0, 1.05 * max(curve.y.max(), 1))
            continue
        lines += axes.plot(curve.x, curve.y, "o-" if chart.points else "-", color=colour, lw=1.2)
        if curve.error is not None and chart.points:
            axes.errorbar(curve.x, curve.y, curve.error, fmt="none", color=colour, capsize=3)
        elif curve.error is not None:
            low, high = curve.y - curve.error, curve.y + curve.error
            axes.fill_between(curve.x, low, high, color=colour, alpha=0.2, lw=0)
    axes.set(title=plain(chart.title), xlabel=plain(chart.x_label), ylabel=chart.y_label)
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    axes.grid(alpha=0.3)
    if chart.ticks:
        axes.set_xticks(list(chart.ticks), [plain(label) for label in chart.ticks.values()])
    if chart.settles:
        late = np.concatenate([[0], *(curve.y[len(curve.y) // 10 :] for curve in chart.curves)])
        axes.set_ylim(late.min() - 0.1 * np.ptp(late), late.max() + 0.4 * np.ptp(late))
    if np.ptp(axes.get_ylim()) < chart.least_span:
        bottom = max(float(np.mean(axes.get_ylim())) - chart.least_span / 2, 0)
        axes.set_ylim(bottom, bottom + chart.least_span)
    if len(lines) > 1 and not chart.one_colour:
        labels = [plain(curve.label) for curve in chart.curves]
        title = plain(chart.legend_title).replace(" and ", " and\n") or None
        axes.legend(lines, labels, title=title, title_fontsize="small", framealpha=0.85)


def _show(axes: Axes, atoms: EllipseCollection, view: View) -> None:
    atoms.set_offsets(view.places)
    atoms.set_array(view.values)
    axes.set_title(view.title)


def _draw_atoms(figure: Figure, axes: Axes, views: Sequence[View]) -> EllipseCollection:
    """Shows the first view, on scales that hold them all. A few escaped atoms do not set those."""
    widths = views[0].widths
    atoms = EllipseCollection(
        widths, widths, 0, units="xy", offsets=[(0, 0)], offset_transform=axes.transData
    )
    axes.add_collection(atoms)
    _show(axes, atoms, views[0])
    values = np.concatenate([view.values for view in views])
    values = values[np.isfinite(values)]
    atoms.set_cmap(colormaps[views[0].colour_map].with_extremes(bad="lightgrey"))
    if views[0].ticks:
        atoms.set_clim(min(views[0].ticks), max(views[0].ticks))
    elif values.dtype.kind == "i":
        atoms.set_cmap(colormaps["turbo"].resampled(7))
        atoms.set_clim(-0.5, 6.5)
    elif values.size:
        atoms.set_clim(
            *np.percentile(values, [0.1, 99.9]).round(9)
        )  # rounding errors are no contrast
    ticks = MaxNLocator(7, integer=values.dtype.kind == "i")
    bar = figure.colorbar(atoms, ax=axes, label=views[0].label, ticks=ticks)
    if views[0].ticks:
        bar.set_ticks(list(views[0].ticks), labels=list(views[0].ticks.values()))
    low, high = np.percentile(np.concatenate([view.places for view in views]), [0.1, 99.9], axis=0)
    low, high = (low - 2, high + 2) if views[0].window is None else views[0].window
    if views[0].outline is not None:
        axes.plot(*views[0].outline.T, "--", color="white", lw=1)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set(xlabel=f"{views[0].axes[0]} (Å)", ylabel=f"{views[0].axes[1]} (Å)")
    return atoms


def save_picture(path: Path, charts: Sequence[Chart], view: View | None) -> None:
    panels = len(charts) + (view is not None)
    columns = 2 if panels == 4 else min(panels, COLUMNS)
    rows, scale = -(-panels // columns), 2 if panels == 1 else 1
    figure = Figure((scale * columns * PANEL[0], scale * rows * PANEL[1]), layout="constrained")
    for k, chart in enumerate(charts):
        _draw_chart(figure.add_subplot(rows, columns, k + 1), chart)
    if view:
        _draw_atoms(figure, figure.add_subplot(rows, columns, panels), [view])
    figure.savefig(path, dpi=DOTS_PER_INCH)


def save_animation(path: Path, views: Sequence[View]) -> None:
    figure = Figure((1.5 * PANEL[0], 1.5 * PANEL[1]), layout="constrained")
    axes = figure.add_subplot()
    atoms, writer = _draw_atoms(figure, axes, views), PillowWriter(fps=8)
    with writer.saving(figure, path, DOTS_PER_INCH):
        for view in views:
            _show(axes, atoms, view)
            writer.grab_frame()
