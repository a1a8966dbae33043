import io

import pandas as pd

from evenhand import Measure
from evenhand.host import as_csv
from evenhand.results.export import as_frame


def test_text_that_a_spreadsheet_would_run_gets_an_apostrophe_and_numbers_do_not():
    groups = ["=1+1", "@cmd", "+x", "-x", " =1", "-1", "+2.5", "-1e3", "a=b"]
    text = as_csv(as_frame(Measure("m", -0.5, group=group) for group in groups))
    back = pd.read_csv(io.StringIO(text), dtype=str)
    assert list(back.group) == [f"'{group}" for group in groups[:5]] + groups[5:]
    assert set(back.estimate) == {"-0.5"}
    assert back.low.isna().all()
