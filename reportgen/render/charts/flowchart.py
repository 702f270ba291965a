"""The surrogate tree as a flowchart: the shorter branch goes right, and the longer one down."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

import altair as alt

from reportgen.render.charts.theme import MUTED, Row, table
from reportgen.results.surrogate import Fork, Leaf

LEAF_WIDTH, QUESTIONS_WIDTH, WIDEST = 150, 480, 300
ACROSS, DOWN, LINE, PADDING, LETTER, MOST_LINES = 40, 19, 13, 4, 5.4, 4
QUESTION_FILL, FLAGGED_FILL, CLEARED_FILL = "#edf0f3", "#f9d9cb", "#e2eef8"


def _size(node: Fork | Leaf) -> int:
    return len(node.questions) if isinstance(node, Fork) else 0


def _branches(fork: Fork) -> list[tuple[str, Fork | Leaf]]:
    return sorted([("Yes", fork.yes), ("No", fork.no)], key=lambda branch: _size(branch[1]))


def _columns(node: Fork | Leaf) -> int:
    if isinstance(node, Leaf):
        return 0
    (_, right), (_, down) = _branches(node)
    return max(1 + _columns(right), _columns(down))


@dataclass
class _Layout:
    words: Any
    width: float
    boxes: list[Row] = field(default_factory=list)
    texts: list[Row] = field(default_factory=list)
    arrows: list[Row] = field(default_factory=list)

    def place(self, node: Fork | Leaf, x: float, y: float, path: str) -> float:
        """Draws a branch from this corner, and returns how far down it reaches."""
        if isinstance(node, Leaf):
            fill, text = FLAGGED_FILL if node.flagged else CLEARED_FILL, self.words.leaf(node)
            return self._box(text.striptags(), x, y, LEAF_WIDTH, fill, path)
        question = self.words.question(node.question).striptags()
        bottom = self._box(question, x, y, self.width, QUESTION_FILL, path)
        (across, right), (below, down) = _branches(node)
        edge, level, stem = x + self.width, y + PADDING + LINE / 2, x + 24
        reach = self.place(right, edge + ACROSS, y, f"{path}{question} {across}. ")
        next_top = max(bottom, reach) + DOWN
        self.arrows += [
            {"x": edge, "y": level, "x2": edge + ACROSS - 3, "y2": level, "head": "triangle-right"},
            {"x": stem, "y": bottom, "x2": stem, "y2": next_top - 3, "head": "triangle-down"},
        ]
        self.texts += [
            {"x": edge + 9, "y": level - 7, "text": across},
            {"x": stem + 7, "y": bottom + 9, "text": below},
        ]
        return self.place(down, x, next_top, f"{path}{question} {below}. ")

    def _box(self, text: str, x: float, y: float, width: float, fill: str, path: str) -> float:
        letters = int((width - 4 * PADDING) / LETTER)
        lines = textwrap.wrap(text, letters, max_lines=MOST_LINES, placeholder="…")
        bottom = y + LINE * len(lines) + 2 * PADDING
        self.boxes.append(
            {"x": x, "y": y, "x2": x + width, "y2": bottom, "fill": fill, "tip": path + text}
        )
        self.texts += [
            {"x": x + 2 * PADDING, "y": y + PADDING + LINE * (number + 0.55), "text": line}
            for number, line in enumerate(lines)
        ]
        return bottom


def flowchart(tree: Fork, words: Any) -> alt.LayerChart:
    """`words` is the template module that words each question and leaf."""
    columns = _columns(tree)
    layout = _Layout(words, min(QUESTIONS_WIDTH / columns - ACROSS, WIDEST))
    height = layout.place(tree, 0, 3, "")
    corner, far = _in_pixels("x", "y"), {"x2": "x2:Q", "y2": "y2:Q"}
    return alt.layer(
        table(layout.boxes)
        .mark_rect(cornerRadius=4, stroke=MUTED, strokeWidth=0.5)
        .encode(
            *corner, alt.Color("fill:N", scale=None), description=alt.Description("tip:N"), **far
        ),
        table(layout.arrows).mark_rule(color=MUTED, aria=False).encode(*corner, **far),
        table(layout.arrows)
        .mark_point(color=MUTED, filled=True, opacity=1, size=45, aria=False)
        .encode(*_in_pixels("x2", "y2"), alt.Shape("head:N", scale=None)),
        table(layout.texts)
        .mark_text(align="left", baseline="middle", aria=False)
        .encode(*corner, alt.Text("text:N")),
    ).properties(width=max(box["x2"] for box in layout.boxes), height=height)


def _in_pixels(x: str, y: str) -> tuple[alt.X, alt.Y]:
    return alt.X(f"{x}:Q", scale=None, axis=None), alt.Y(f"{y}:Q", scale=None, axis=None)
