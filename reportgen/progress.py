"""How a build tells its caller what it is doing."""


class Progress:
    """Says nothing. The command line overrides these to draw a bar."""

    def plan(self, stages: int) -> None:
        """The build has this many stages."""

    def begin(self, stage: str) -> None:
        """The next stage starts."""

    def advance(self, share: float) -> None:
        """This share of one batch of the stage's work is done."""

    def say(self, message: str) -> None:
        """Something that the user should know now."""
