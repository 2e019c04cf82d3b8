"""A bar chart of speed ratios, as SVG."""

import math
from xml.etree import ElementTree

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 220, 50, 56, 28
BAR, GAP, FIGURE = 10, 5, 36
TICK = 0.5
COLORS = ["#1c71d8", "#e66100", "#26a269", "#813d9c"]


def add(svg, tag, text=None, **attributes):
    values = {
        key.replace("_", "-"): f"{value:.4g}" if isinstance(value, float) else str(value)
        for key, value in attributes.items()
    }
    ElementTree.SubElement(svg, tag, values).text = text


def draw(title, series, ratios):
    """Each name in the ratios has one for each of the series."""
    pitch = BAR * len(series) + GAP
    base = TOP + pitch * len(ratios)
    ticks = math.ceil(max(1, *map(max, ratios.values())) / TICK)
    scale = (WIDTH - LEFT - RIGHT) / (ticks * TICK)

    size = {"width": str(WIDTH), "height": str(base + BOTTOM)}
    font = {"font-family": "sans-serif", "font-size": "12"}
    svg = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | size | font)
    add(svg, "title", title)
    add(svg, "rect", fill="white", **size)
    add(svg, "text", title, x=LEFT, y=20, font_weight="bold")
    for ratio in (tick * TICK for tick in range(ticks + 1)):
        x = LEFT + ratio * scale
        add(
            svg, "line", x1=x, x2=x, y1=TOP - GAP, y2=base, stroke="black" if ratio == 1 else "#ddd"
        )
        add(svg, "text", f"{ratio:g}×", x=x, y=base + 16, text_anchor="middle")
    for place, label in enumerate(series):
        color = COLORS[place % len(COLORS)]
        add(svg, "text", f"■ {label}", x=LEFT + 100 * place, y=38, fill=color)
        for row, values in enumerate(ratios.values()):
            y, width = TOP + row * pitch + place * BAR, values[place] * scale
            # A white strip keeps the grid lines out of the figure.
            add(svg, "rect", x=LEFT + width, y=y, width=FIGURE, height=BAR, fill="white")
            add(svg, "rect", x=LEFT, y=y, width=width, height=BAR - 1, fill=color)
            figure = f"{values[place]:.2f}×"
            add(svg, "text", figure, x=LEFT + width + 4, y=y + BAR - 2, font_size=10)
    for row, name in enumerate(ratios):
        add(
            svg,
            "text",
            name,
            x=LEFT - 8,
            y=TOP + row * pitch + (pitch - GAP) / 2 + 4,
            text_anchor="end",
        )
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, "unicode") + "\n"
