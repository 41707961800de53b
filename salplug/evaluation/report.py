"""Showing a comparison: as a table of text, and as one HTML page that needs nothing else."""

from __future__ import annotations

import base64
import itertools
from collections.abc import Iterator, Mapping
from html import escape

import cv2
import numpy as np

from salplug.evaluation.comparison import Example, Standing

# Heading, scale and format of each column, in the order of the table.
_COLUMNS = {
    "max_f": ("max F", 1, ".3f"),
    "mean_f": ("mean F", 1, ".3f"),
    "adaptive_f": ("adapt. F", 1, ".3f"),
    "weighted_f": ("wF", 1, ".3f"),
    "mae": ("MAE", 1, ".3f"),
    "s_measure": ("S", 1, ".3f"),
    "mean_e_measure": ("mean E", 1, ".3f"),
    "flicker": ("flicker", 1, ".4f"),
    "auc_judd": ("AUC-Judd", 1, ".3f"),
    "shuffled_auc": ("sAUC", 1, ".3f"),
    "nss": ("NSS", 1, ".3f"),
    "cc": ("CC", 1, ".3f"),
    "sim": ("SIM", 1, ".3f"),
    "kl": ("KL", 1, ".3f"),
    "seconds": ("ms", 1000, ".1f"),
    "count": ("images", 1, ".0f"),
}
# Title, then the curve and label of each axis.
_PLOTS = (
    ("Precision and recall", ("recall", "recall"), ("precision", "precision")),
    ("ROC", ("false_positive_rate", "false positive rate"), ("recall", "true positive rate")),
    ("ROC of fixations", ("unfixated", "false positive rate"), ("fixated", "true positive rate")),
)
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3em .8em; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { text-align: left }
svg { width: 400px; max-width: 100%; font-size: 12px }
.legend span { margin-right: 1.5em; white-space: nowrap }
.cases { display: grid; grid-template-columns: 1fr 1fr; gap: 1.5em }
figure { margin: 0 0 1em } img { max-width: 100%; display: block }
"""


def text_table(standings: Mapping[str, Standing]) -> str:
    rows = _rows("method", {name: standing.summary() for name, standing in standings.items()})
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
    )


def html_page(title: str, standings: Mapping[str, Standing], problems: list[str]) -> str:
    colors = dict(zip(standings, itertools.cycle(_COLORS), strict=False))
    legend = (
        f'<span><b style="color:{c}">━</b> {escape(name)}</span>' for name, c in colors.items()
    )
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style><h1>{escape(title)}</h1>",
        _html_table("method", {name: standing.summary() for name, standing in standings.items()}),
        "<p>Lower is better for MAE, KL, flicker and time; higher for the rest.</p>",
        f'<h2>Curves</h2><p class="legend">{"".join(legend)}</p>',
        *_plots([(colors[name], s.tally.mean().curves) for name, s in standings.items()]),
    ]
    for name, standing in standings.items():
        parts.append(f"<h2>{escape(name)}</h2><p>Each case shows the image, truth and map.</p>")
        parts.append('<div class="cases">')
        for heading, cases in ("Best", standing.best), ("Worst", standing.worst):
            parts += [f"<div><h3>{heading}</h3>", *map(_figure, cases.examples()), "</div>"]
        parts.append("</div>")
        if videos := {video: tally.mean().values for video, tally in standing.videos.items()}:
            parts.append(_html_table("video", videos))
    if problems:
        parts += ["<h2>Left out</h2><ul>", *(f"<li>{escape(p)}</li>" for p in problems), "</ul>"]
    return "\n".join([*parts, "</html>\n"])


def _rows(heading: str, summaries: Mapping[str, Mapping[str, float]]) -> list[list[str]]:
    shown = {key: how for key, how in _COLUMNS.items() if any(key in s for s in summaries.values())}
    rows = [[heading, *(title for title, _, _ in shown.values())]]
    for name, values in summaries.items():
        cells = (
            format(values[key] * scale, spec) if key in values else "-"
            for key, (_, scale, spec) in shown.items()
        )
        rows.append([name, *cells])
    return rows


def _html_table(heading: str, summaries: Mapping[str, Mapping[str, float]]) -> str:
    lines = []
    for index, row in enumerate(_rows(heading, summaries)):
        tag = "td" if index else "th"
        lines.append(f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>")
    return f"<table>{''.join(lines)}</table>"


def _plots(methods: list[tuple[str, dict[str, np.ndarray]]]) -> Iterator[str]:
    """Each plot that there are curves for. Its unit square spans 0 to 300 in the picture."""
    for title, (x, x_label), (y, y_label) in _PLOTS:
        if not all(x in curves for _, curves in methods):
            continue
        yield f'<svg viewBox="-50 -30 370 375" text-anchor="middle" aria-label="{title}">'
        yield f'<text x="150" y="-12" font-weight="bold">{title}</text>'
        yield f'<text x="150" y="338">{x_label}</text>'
        yield f'<text transform="translate(-38 150) rotate(-90)">{y_label}</text>'
        for at in range(0, 301, 60):
            yield f'<path d="M{at} 0v300M0 {at}h300" stroke="#ddd"/>'
            yield f'<text x="{at}" y="317">{at / 300:g}</text>'
            yield f'<text x="-16" y="{304 - at}">{at / 300:g}</text>'
        for color, curves in methods:
            pairs = [
                *([] if y == "precision" else [(0, 0)]),
                *zip(curves[x], curves[y], strict=True),
            ]
            points = " ".join(f"{300 * a:.1f},{300 - 300 * b:.1f}" for a, b in pairs)
            yield f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>'
        yield "</svg>"


def _figure(example: Example) -> str:
    jpeg = base64.b64encode(cv2.imencode(".jpg", example.picture)[1].data).decode()
    caption = f"{escape(example.label)}: {_COLUMNS[example.measure][0]} {example.score:.3f}"
    image = f'<img alt="image, truth and map" src="data:image/jpeg;base64,{jpeg}">'
    return f"<figure>{image}<figcaption>{caption}</figcaption></figure>"
