"""A folding to turn in the browser, with a slider that adds one segment at a time."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import plotly.graph_objects as go
from matplotlib.colors import to_hex

from everyway.puzzles.snake.box import Box
from everyway.puzzles.snake.instructions import segments
from everyway.puzzles.snake.pictures import CORD

# Cubes are drawn small, so that the inside of the box stays in view.
_CORNERS = np.array(list(product((-0.21, 0.21), repeat=3)))
_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
_TRIANGLES = np.array([triangle for a, b, c, d in _SIDES for triangle in ((a, b, c), (a, c, d))])


def viewer(folding: Sequence[int], box: Box, from_last: bool) -> str:
    """A piece of HTML with the plotting library inside it."""
    # On screen the third axis is up, and layer 1 is the bottom.
    places = box.positions[list(folding)][:, ::-1] + 1
    parts, traces = segments(folding, box, from_last), []
    last = box.cells - 1 if from_last else 0
    for number, (_, cubes) in enumerate(parts):
        colour, new = to_hex(CORD(number / len(parts))), cubes if number else [last, *cubes]
        x, y, z = (places[new][:, None] + _CORNERS).reshape(-1, 3).T
        i, j, k = (_TRIANGLES + 8 * np.arange(len(new))[:, None, None]).reshape(-1, 3).T
        labels = [f"cube {cube}" for cube in new for _ in _CORNERS]
        traces.append(
            go.Mesh3d(x=x, y=y, z=z, i=i, j=j, k=k, color=colour, flatshading=True, text=labels, hoverinfo="text")
        )
        x, y, z = places[[last, cubes[-1]]].T
        traces.append(go.Scatter3d(x=x, y=y, z=z, mode="lines", line={"color": colour, "width": 12}, hoverinfo="skip"))
        last = cubes[-1]
    steps = [
        {
            "label": str(number),
            "method": "update",
            "args": [
                {"visible": [trace < 2 * number for trace in range(len(traces))]},
                {"title.text": f"Segment {number}: {len(cubes)} {way}, to cube {cubes[-1]}"},
            ],
        }
        for number, (way, cubes) in enumerate(parts, 1)
    ]
    sides = {"x": ("column", box.z), "y": ("row", box.y), "z": ("layer", box.x)}
    scene = {
        f"{axis}axis": {
            "title": title,
            "range": [0.5, side + 0.5][:: -1 if axis == "y" else 1],
            "dtick": 1,
            "showspikes": False,
        }
        for axis, (title, side) in sides.items()
    }
    picture = go.Figure(traces)
    picture.update_layout(
        title="The whole snake",
        height=760,
        showlegend=False,
        uirevision="keep",
        margin={"l": 0, "r": 0, "t": 40, "b": 110},
        scene={
            **scene,
            "aspectmode": "manual",
            "aspectratio": {axis: side / max(box) for axis, (_, side) in sides.items()},
            "camera": {"eye": {"x": 0.8, "y": -1.95, "z": 0.95}},
        },
        sliders=[{"steps": steps, "active": len(steps) - 1, "currentvalue": {"prefix": "segments: "}}],
    )
    return str(
        picture.to_html(full_html=False, include_plotlyjs=True, div_id="viewer", config={"displayModeBar": False})
    )
