"""The toolbox's texts that have variants or lists. The expected sentences are those of 0.2.0."""

import pytest

from sk_dss.findings import Finding, Message

LEFT_OUT = {"count": 2, "rows": 9, "left_out": True, "needs_label": False, "emptiest_feature": None, "most_gaps": 0}


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        (Finding("incomplete_rows", LEFT_OUT), "2 of 9 rows lack a feature and are left out."),
        (
            Finding("incomplete_rows", LEFT_OUT | {"needs_label": True, "emptiest_feature": "S1", "most_gaps": 1}),
            "2 of 9 rows lack a label or a feature and are left out; S1 is missing in 1.",
        ),
        (
            Finding("incomplete_rows", {"count": 2, "left_out": False}),
            "2 rows lack a feature, so their class is unknown.",
        ),
        (
            Finding("few_calibration_samples", {"needed": 5, "classes": [("a", 1), ("b", 0)]}),
            "Classes with under 5 new samples may still be misread: a (1), b (0).",
        ),
        (
            Finding("fill_poor", {"error": 12.345, "share_of_median_error": 1.04}, variable="cod"),
            "cod could not be filled well: expect its gaps to be missed by 12.3 on average, 104% of the error of "
            "simply using its median.",
        ),
        (
            Finding("left_as_text", {"holds": "dates", "column": None}),
            "The index holds dates as text, so the rows were taken as evenly spaced in the order given. Convert it "
            "with `pd.to_datetime`.",
        ),
        (Message("some_words", {"first": ["a", "b"], "more": 0}), "'a', 'b'"),
        (Message("some_words", {"first": ["a"], "more": 1200}), "'a' and 1,200 more"),
    ],
)
def test_the_sentence(message, sentence):
    assert str(message) == sentence
