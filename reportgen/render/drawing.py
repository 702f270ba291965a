"""A chart once it is drawn."""

from dataclasses import dataclass

from markupsafe import Markup


@dataclass(frozen=True)
class Drawing:
    width: str
    height: str
    on_screen: str
    in_print: str
    values: tuple[str, ...]  # each mark's tip

    def svg(self, description: str, for_print: bool) -> Markup:
        """`description` is the alt text, and should give the finding."""
        description = Markup.escape(description).striptags()
        return Markup(
            '<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{0}" width="{1}" '
            'height="{2}" viewBox="0 0 {1} {2}">{3}{4}</svg>'
        ).format(
            description,
            self.width,
            self.height,
            Markup("<title>{}</title>").format(description) if for_print else "",
            Markup(self.in_print if for_print else self.on_screen),
        )
