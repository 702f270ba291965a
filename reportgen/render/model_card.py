"""The dossier as a model card: Markdown, with front matter as Hugging Face reads it."""

from reportgen.render.formats import render_as
from reportgen.render.wording import Wording


def model_card(wording: Wording) -> str:
    front_matter = render_as(wording.environment, "release/model-card.yaml")
    return f"---\n{front_matter}---\n\n{render_as(wording.environment, 'release/model-card.md')}"
