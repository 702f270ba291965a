from contextlib import ExitStack

import pytest
from explanations.known_models import clinic, fitted

from reportgen.api.request import make_request
from reportgen.engine.session import open_fits


@pytest.fixture
def open_study():
    """Opens fits on a table, with these study keys."""
    with ExitStack() as stack:

        def open_study(table, estimator=None, jobs=1, **keys):
            request = make_request(table, "event", estimator, study=keys, jobs=jobs)
            return stack.enter_context(open_fits(request, explains=False))

        yield open_study


@pytest.fixture
def known(open_study):
    """Opens fits on a finished model whose risk is this formula."""

    def known(risk, threshold=0.4, rows=1000, **keys):
        table = clinic(risk, rows)
        return open_study(table, fitted(risk, table), model={"threshold": threshold}, **keys)

    return known


@pytest.fixture(autouse=True)
def one_order(monkeypatch):
    """One order and its reverse are exact where features act at most in pairs, and much quicker."""
    monkeypatch.setattr("reportgen.engine.explain.subject.PREDICTIONS_PER_PATIENT", 1500)
