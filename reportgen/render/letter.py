"""The words of the email that carries an edition."""

from reportgen.render.formats import render_as
from reportgen.render.wording import Wording


def write_letter(wording: Wording, edition: str) -> tuple[str, str, str]:
    """The subject, the plain text and the HTML."""
    environment = wording.environment
    words = environment.get_template("email/words.html").make_module({"edition": edition})
    return (
        render_as(environment, "email/subject.txt", words=words),
        render_as(environment, "email/body.txt", words=words),
        wording.render("email/body.html", words=words),
    )
