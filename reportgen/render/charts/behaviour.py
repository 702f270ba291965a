"""Charts of how the model behaves."""

from typing import Any

from reportgen.render.wording import Wording


def behaviour_charts(wording: Wording) -> dict[str, Any]:
    return {}
