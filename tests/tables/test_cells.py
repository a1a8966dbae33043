"""How cells become numbers, labels and blanks."""

import numpy as np
import pandas as pd
import pytest

from evenhand import StudyError
from evenhand.people.values import favorable_notes, is_favorable, numbers
from evenhand.study.data import Data
from evenhand.tables.parsing import ColumnParser

nan = np.nan
AGES = [str(age) for age in range(20, 60)]


def parser(separator=",", **data):
    return ColumnParser(Data.model_validate({"protected": {"sex": {}}, **data}), separator)


def typed(values, kind="either", by=None):
    return (by or parser()).typed(pd.Series(values, range(2, len(values) + 2), name="x"), kind)


@pytest.mark.parametrize(
    ("texts", "separator", "expected"),
    [
        (["1", " 2.5", "-3e2", "+.5"], ",", [1, 2.5, -300, 0.5]),
        (["1", "?", "N/A", "NA", "-", "#DIV/0!", "None", "", None], ",", [1, *[nan] * 8]),
        (["1,5", "1,234"], ";", [1.5, 1.234]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1.234", "1.234.567"], ";", [1234, 1234567]),
        (["1.234", "2"], ",", [1.234, 2]),
        (["52,000", "900"], ",", [52000, 900]),
        (["0,125", "1,250"], ",", [0.125, 1.25]),
        (["12,34,567", "1'000"], ",", [1234567, 1000]),
        (["12,5 €", "−3 €"], ";", [12.5, -3]),
        (["-$5", "$7.50", "3"], ",", [-5, 7.5, 3]),
        (["7%", "100 %", "0"], ",", [0.07, 1, 0]),
        (["１２", "3"], ",", [12, 3]),
    ],
)
def test_numbers_as_people_write_them(texts, separator, expected):
    np.testing.assert_array_equal(typed(texts, by=parser(separator)), expected)


@pytest.mark.parametrize(("text", "separator"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_a_mark_that_could_be_either_is_not_guessed(text, separator):
    with pytest.raises(StudyError, match=rf"row 3 has '{text}'.*data\.decimal"):
        typed(["5", text], by=parser(separator))
    read = {mark: typed([text], by=parser(separator, decimal=mark)).iloc[0] for mark in ".,"}
    assert read.pop(text[1]) == 1.234
    assert list(read.values()) == [1234]


@pytest.mark.parametrize("texts", [["1.5", "2.5", "3,5"], ["$1", "$2", "€3"], ["1%", "2%", "3"]])
def test_a_column_has_one_mark_and_one_unit(texts):
    with pytest.raises(StudyError, match="row 4 has"):
        typed(texts, "numbers")


@pytest.mark.parametrize("word", ["about 40", "4O", "90+", "0x1F"])
def test_a_stray_word_does_not_turn_a_quantity_into_labels(word):
    with pytest.raises(StudyError, match=r"row 42 has .*data\.missing.*data\.categorical"):
        typed([*AGES, word])
    assert typed([*AGES, word], by=parser(missing={"x": word})).isna().sum() == 1


def test_codes_and_short_scales_are_labels():
    assert len(typed([*AGES, "V57", "V58", "E909", "E910", "928P"]).cat.categories) == 45
    assert list(typed(["0", "1", "2", "3+"]).cat.categories) == ["0", "1", "2", "3+"]


def test_an_infinite_number_is_refused():
    for values in ([1, np.inf], ["1", "inf"], ["1", "1e999"]):
        with pytest.raises(StudyError, match="infinite in row 3"):
            typed(values)


def test_a_single_precision_number_stays_on_its_side_of_a_threshold():
    assert list(typed(np.array([0.7, 0.1], dtype=np.float32))) == [0.7, 0.1]


def test_none_and_na_are_labels_among_words():
    column = typed(["None", "NA", "EU", "?", "n/a"])
    assert list(column.cat.categories) == ["EU", "NA", "None"]
    assert column.isna().sum() == 2


def test_spellings_merge_under_the_commonest_and_it_is_noted():
    by = parser()
    column = typed(
        ["female", " Female", "Female", "Non-binary", "Non binary.", "Non-binary"], by=by
    )
    assert list(column) == ["Female"] * 3 + ["Non-binary"] * 3
    assert "'female' as 'Female'" in by.account()[0]
    assert list(typed(["1", "1.0", "10", "2"], "labels").cat.categories) == ["1", "2", "10"]
    assert typed(["é", "e\u0301"]).nunique() == 1


def test_labels_that_differ_by_a_sign_or_a_last_digit_stay_apart():
    labels = [">50K", "<=50K", "<50K", "A+", "A-", "A", "1-2", "12", "1.2", "-1", "1"]
    labels += ["1" * 30 + "2", "1" * 30 + "3"]
    assert typed(labels, "labels").nunique() == len(labels)


def test_declared_blanks_and_fills():
    column = typed([30, -1, 40], by=parser(missing={"x": -1}))
    np.testing.assert_array_equal(column, [30, nan, 40])
    assert list(typed(["x", None, "?"], by=parser(fill={"x": "no"}))) == ["x", "no", "no"]
    assert list(typed([3, nan], by=parser(fill={"x": 0}))) == [3, 0]


@pytest.mark.parametrize(
    ("values", "favorable"),
    [
        (["yes", "no"], "true"),
        ([True, False], "yes"),
        ([True, False], "1"),
        (["TRUE", "FALSE"], "true"),
        ([1, 0], "1.0"),
        (["1.0", "0.0"], "1"),
        ([0, 1], "0"),
        ([">50K.", "<=50K."], ">50K"),
    ],
)
@pytest.mark.parametrize("kind", ["labels", "either"])
def test_the_favourable_value_is_found_however_it_is_written(values, favorable, kind):
    assert list(is_favorable(typed(values, kind), [favorable], "key")) == [1, 0]


@pytest.mark.parametrize(
    ("values", "favorable", "cause"),
    [
        (["hired", "rejected"], "yes", "Choose from 'hired', 'rejected'"),
        ([0.2, 0.7, 1.0], "1", "`score` or `probability`"),
        (list(range(600, 700)), "620", "`score` or `probability`"),
        (["yes", "Y", "no"], "yes", "look like one answer"),
        (["x", None], "x", "data.fill"),
    ],
)
def test_labels_that_would_give_a_wrong_rate_are_refused(values, favorable, cause):
    with pytest.raises(StudyError, match=cause):
        is_favorable(typed(values), [favorable], "key")


def test_with_more_than_two_labels_the_reader_is_told_how_each_counts():
    column = typed(["yes", "no", "None", "NA"])
    np.testing.assert_array_equal(is_favorable(column, ["yes"], "key"), [1, 0, 0, nan])
    (note,) = favorable_notes(column, ["yes"])
    assert "as unfavourable: 'no', 'None'; as blank: 'NA'" in note


def test_labels_given_as_a_score_are_refused():
    with pytest.raises(StudyError, match="row 3 has 'high'"):
        numbers(typed(["1", "high"]), "key")
