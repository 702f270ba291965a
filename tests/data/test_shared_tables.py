from pathlib import Path

import pytest

from reportgen.errors import InputError

SHARED = Path(__file__).parents[2].parent / "shared" / "data"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared tables are absent")

# The outcome, its positive labels, and the events, rows and predictors to be found.
TABLES = {
    "risk_factors_cervical_cancer.csv": ("Biopsy", [], 55, 858, 33),
    "heart_disease_uci.csv": ("HeartDisease", [1, 2, 3, 4], 509, 920, 14),
    "support2.csv": ("hospdead", [], 2360, 9105, 46),
    "kidney_disease.csv": ("classification", "ckd", 250, 400, 24),
    "dermatology.csv": ("class", 1, 112, 366, 34),
    "alon_colon.csv": ("labels", "t", 40, 62, 2000),
    "CTG.xls": ("NSP", 3, 176, 2126, 35),
    "indo_rct_pep.dta": ("outcome", [], 79, 602, 23),
    "aSAH.csv": ("outcome", "Poor", 41, 113, 6),
    "df_binary.csv": ("cancer", [], 105, 750, 6),
}


@pytest.mark.parametrize("name", TABLES)
def test_real_tables_are_read(read, name):
    column, positive, *expected = TABLES[name]
    cohort = read(SHARED / name, sheet="Raw Data", outcome={"column": column, "positive": positive})
    review = cohort.review
    assert [cohort.outcome.sum(), *cohort.values.shape] == expected
    assert review.sources[0].rows_without_outcome == 0
    assert (review.repairs, review.earlier_oversampling) == ((), None)


def test_the_diabetes_table_has_codes_and_recurring_patients(read):
    outcome = {"column": "readmitted", "positive": "<30"}
    cohort = read(SHARED / "diabetic_data.csv.gz", outcome=outcome)
    features = {feature.name: feature for feature in cohort.features}
    assert (cohort.review.patient_column, cohort.patient.max() + 1) == ("patient_nbr", 71518)
    assert features["diag_1"].kind == features["admission_type_id"].kind == "categorical"
    assert "None" in features["A1Cresult"].levels
    assert (cohort.outcome.sum(), cohort.review.earlier_oversampling) == (11357, None)


@pytest.mark.parametrize("column", ["gender", "record_id", "analytical_data_complete"])
def test_the_redcap_export_is_too_small(read, column):
    with pytest.raises(InputError, match="too small to model"):
        read(SHARED / "redcap_Example1_DATA.csv", outcome={"column": column})
