"""The dossier as a model card, in Markdown."""

from reportgen.render.wording import Wording


def model_card(wording: Wording) -> str:
    return f"Dossier {wording.id}\n"
