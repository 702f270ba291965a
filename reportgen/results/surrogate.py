"""A small tree that imitates the model's decisions."""

from reportgen.results.base import Estimate, Result

# A faithful tree is shown to agree on this share of all patients, and of either decision's.
FAITHFUL_OVERALL, FAITHFUL_EACH = 0.9, 0.75


class Leaf(Result):
    flagged: bool
    risk: float  # the model's median risk among the real patients who end here


class Question(Result):
    """Is the value at least `at_least` or, for a category, one of `levels`?"""

    name: str
    at_least: float | None = None
    levels: tuple[str, ...] = ()
    blank_is_yes: bool


class Fork(Result):
    question: Question
    yes: "Fork | Leaf"
    no: "Fork | Leaf"

    @property
    def questions(self) -> tuple[Question, ...]:
        forks = (branch for branch in (self.yes, self.no) if isinstance(branch, Fork))
        return (self.question, *(question for fork in forks for question in fork.questions))


class Surrogate(Result):
    tree: Fork
    real_rows: int
    generated_rows: int
    # Fidelity is measured on real patients who played no part in growing the tree.
    held_out_rows: int
    agreement: Estimate
    agreement_flagged: Estimate
    agreement_cleared: Estimate
    faithful: bool
