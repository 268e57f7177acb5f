"""What all plots share: their colours, labels, fonts and files."""

import io
import logging
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from rulemine.errors import InputError
from rulemine.rules.tokens import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#8a8a8a"
COLOURS = (BLUE, VERMILION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
PANEL_INCHES = 4.4
LABELLED_POINTS = 25
_STYLE = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "rulemine", "font.size": 10}


def set_title(axes: Axes, title: str) -> None:
    axes.set_title("\n".join(textwrap.fill(printable(line), 46) for line in title.split("\n")), fontsize=11, pad=14)


def annotate(axes: Axes, points: list[tuple[float, float]], labels: Sequence[str]) -> None:
    """Label the points, each on its roomier side, and skip a label that would lie on an earlier one."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    taken: list[Bbox] = []
    for point, label in list(zip(points, labels, strict=False))[:LABELLED_POINTS]:
        is_right = (axes.transData + axes.transAxes.inverted()).transform(point)[0] > 0.6
        for rise in (-11, 5):
            offset, side = (-6 if is_right else 6, rise), "right" if is_right else "left"
            text = axes.annotate(
                printable(label), point, offset, textcoords="offset points", ha=side, fontsize=9, in_layout=False
            )
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.5})
            extent = text.get_window_extent()
            if not extent.count_overlaps(taken) and extent.y0 > axes.bbox.y0:
                taken.append(extent)
                break
            text.remove()


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    with rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # Fonts are chosen once all the text is known.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained")


def saved(figure: Figure, format: str) -> bytes:
    texts = figure.findobj(Text)
    families, missing = _fonts_for({character for text in texts for character in text.get_text() if character.strip()})
    # An SVG file is drawn with the fonts of whoever opens it.
    if missing and format == "png":
        fix = "Install a font that has them, such as Noto Sans CJK for Chinese, or write SVG."
        raise InputError(f"no installed font can draw {''.join(sorted(missing)[:8])!r}.", fix=fix)
    for text in texts:
        text.set_fontfamily([*families, "sans-serif"])
    content = io.BytesIO()
    figure.savefig(
        content,
        format=format,
        dpi=150,
        metadata={"Date": None, "Creator": None, "Type": None, "Format": None} if format == "svg" else None,
    )
    return content.getvalue()


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Families that between them have the characters, and the characters that no font has."""
    families = []
    for path in _font_files():
        try:
            font = font_manager.get_font(path)
            if drawn := {each for each in characters if font.get_char_index(ord(each))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                characters = characters - drawn
        except (RuntimeError, OSError):  # a bitmap font, or a broken one
            continue
        if not characters:
            break
    return families, characters


def _font_files() -> Iterator[str]:
    yield font_manager.findfont("DejaVu Sans")
    yield from sorted(
        font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, "Regular" not in path, path)
    )
