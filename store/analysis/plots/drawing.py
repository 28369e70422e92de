"""Drawing a chart into a PNG or SVG file."""

import math
import warnings
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import OptionError, install_advice
from ...files.outputs import access_of, replacing
from ...files.sqlite_files import belongs_to_database
from .charts import Chart
from .fonts import families_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Written into each picture, so that a plot replaces an earlier one and nothing else.
_SIGNATURE = "Plotted by ngramstore"
_SIGNATURE_FIELDS = {".png": "Software", ".svg": "Creator"}
_LONGEST_LABEL = 41
_DASHES = ("-", "--", ":", "-.")
_SLANT: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 2},
    "both": {"marker": "o"},
    "dots": {"marker": ".", "markersize": 4, "linestyle": "none"},
    "guide": {"color": "grey", "linestyle": "--", "linewidth": 1},
}


def require_drawable(path: Path) -> None:
    """Refuse before any figure is worked out."""
    if path.suffix.lower() not in _SIGNATURE_FIELDS:
        raise OptionError(f"Cannot tell what to write to {path}. End its name with .png or .svg.")
    if path.exists() and not _is_plot(path):
        raise OptionError(f"{path} exists and is not an earlier plot. Choose another name.")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise OptionError(f"Plots need matplotlib. {install_advice('plot')}") from None


def _is_plot(path: Path) -> bool:
    if not path.is_file() or belongs_to_database(path):
        return False
    with path.open("rb") as file:
        start = file.read(2048)
    return start.startswith((b"\x89PNG", b"<?xml")) and _SIGNATURE.encode() in start


def draw(chart: Chart, path: Path, store: Path | None) -> None:
    """Write a chart as PNG or SVG, by the ending of `path`."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    suffix = path.suffix.lower()
    labels = [*chart.ticks.values(), *(note[-1] for note in chart.notes)]
    labels += [series.name for series in chart.series]
    fonts = families_for("".join([chart.title, chart.x_label, *map(_label, labels)]))
    # As text, an SVG's labels can be searched, and use any font that the viewer has. Users' words
    # are not parsed, or `$x$` would be read as a formula.
    settings: Any = {"svg.fonttype": "none", "text.usetex": False, "text.parse_math": False}
    settings |= {"date.converter": "concise"}
    with rc_context({**settings, "font.family": fonts}), warnings.catch_warnings():
        # `families_for` has said it once, with the remedy.
        warnings.filterwarnings("ignore", r"Glyph \d+ |Matplotlib currently does not support")
        longest = max(map(len, map(_label, chart.ticks.values())), default=0)
        size = max(7.5, 0.22 * len(chart.ticks)), max(4.2, 3.4 + 0.06 * longest)
        if chart.bands:
            size = 10, 1.3 + 0.45 * len(chart.series) + 0.055 * longest
        figure = Figure(figsize=size, layout="constrained")
        (_fill_barcode if chart.bands else _fill)(figure.subplots(), chart)
        signed = {_SIGNATURE_FIELDS[suffix]: _SIGNATURE}
        with replacing(path, access=access_of(store)) as file:
            figure.savefig(file, format=suffix[1:], dpi=120, metadata=signed)


def _label(text: str) -> str:
    if len(text) > _LONGEST_LABEL:  # Paths differ at their ends.
        text = f"{text[: _LONGEST_LABEL // 2]}…{text[-(_LONGEST_LABEL // 2) :]}"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _fill(axes: "Axes", chart: Chart) -> None:
    drawn: list[Any] = []
    places = sorted(x for series in chart.series for x in series.x)
    bar_width = 0.8 * min((right - left for left, right in pairwise(places)), default=1)
    for at, (_, x, y, style) in enumerate(chart.series):
        heights = [value if math.isfinite(value) else math.nan for value in y]
        if style == "bars":
            drawn.append(axes.bar(x, heights, bar_width))
        else:  # The colours repeat after ten curves.
            dashes: dict[str, Any] = {"linestyle": _DASHES[at // 10 % len(_DASHES)]}
            drawn += axes.plot(x, heights, **dashes | _STYLES[style])
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in chart.logarithmic:
            axes.set(**{f"{name}scale": "log"})
        if name == "y" or chart.x_kind == "amount":
            axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    if "y" in chart.logarithmic and (limits := axes.get_ylim())[1] < 30 * limits[0]:
        axes.yaxis.set_minor_formatter(_sparse_label)
    if chart.x_kind != "amount":
        _set_trend_axes(axes, chart)
    has_bars = chart.series[0].style == "bars"
    if chart.ticks:
        labels = list(map(_label, chart.ticks.values()))
        axes.set_xticks(list(chart.ticks), labels, **(_SLANT if has_bars else {}))
    for x_at, y_at, text in chart.notes:
        axes.annotate(_label(text), (x_at, y_at), (3, 5), textcoords="offset points")
    axes.grid(axis="y" if has_bars else "both", alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    if len(drawn) > 1 or has_bars or chart.x_kind != "amount":
        names = [_label(series.name) for series in chart.series]
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        axes.legend(drawn, names, frameon=False, **place)


def _fill_barcode(axes: "Axes", chart: Chart) -> None:
    for start, end in list(pairwise(chart.bands))[1::2]:
        axes.axvspan(start, end, color="0.92", linewidth=0)
    for row, (_, x, counts, _) in enumerate(chart.series):
        # A common word is in every slice, so only its shade can show where there is more of it.
        most = max(counts, default=1)
        shades = [(0.05, 0.2, 0.45, 0.35 + 0.65 * count / most) for count in counts]
        axes.vlines(x, row - 0.38, row + 0.38, colors=shades, linewidth=1.2)
    names = [_label(series.name) for series in chart.series]
    axes.set_yticks(range(len(names)), names)
    axes.set(title=chart.title, xlabel=chart.x_label)
    axes.set(xlim=(0, chart.bands[-1]), ylim=(len(names) - 0.5, -0.5))
    if chart.ticks:
        axes.set_xticks(list(chart.ticks), list(map(_label, chart.ticks.values())), **_SLANT)
    else:
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")


def _set_trend_axes(axes: "Axes", chart: Chart) -> None:
    from matplotlib import ticker

    axes.set_ylim(0, 1.03 * axes.get_ylim()[1])
    if len(x := chart.series[0].x) == 1:
        axes.set_xlim(x[0] - 1, x[0] + 1)
    if chart.x_kind == "date":
        axes.xaxis_date()
    else:
        is_whole = all(float(value).is_integer() for value in x)
        steps = ticker.MaxNLocator("auto", steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1)
        axes.xaxis.set_major_locator(steps)
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:.10g}")


def _sparse_label(value: float, position: float) -> str:
    """An axis that spans little needs labels between the powers of ten."""
    return f"{value:,.6g}" if f"{value:e}"[0] not in "79" else ""
