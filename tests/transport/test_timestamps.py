from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cdc_stream.service.delivery.intake import decode_all
from cdc_stream.settings import Settings
from cdc_stream.transport.decoding.decoder import Decoder
from cdc_stream.transport.decoding.timestamps import seconds
from tests.support.exports import minute

MOMENT = datetime(2024, 3, 15, 10, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        *("2024-03-15T10:30:00Z", "2024-03-15 12:30:00+02:00", "2024-03-15T10:30:00.000+0000"),
        *("Fri, 15 Mar 2024 10:30:00 GMT", "Fri Mar 15 10:30:00 +0000 2024"),
        *("Fri, 15 Mar 2024 03:30:00 -0700 (PDT)", "Fri, 15 Mar 2024 02:30:00 PST"),
        *("Fri Mar 15 2024 11:30:00 GMT+0100 (Central European Standard Time)",),
        *("2024-03-15 11:30 GMT+1", "2024/03/15 4:00:00 PM UTC+5:30", "2024/03/15 5:30 AM GMT-5"),
        *("March 15th, 2024 at 6:30am EDT", "3/15/2024 6:30 AM ET", "Mar 15, 2024, 10:30\u202fAM"),
        *("2024-03-15 11:30 Europe/Berlin", "2024-03-15 10:30:00 UTC", "2024-03-15 11:30 CET"),
        *("2024-03-15T11:30:00+01:00[Europe/Paris]", "2024-03-15 11:30:00 +0100 CET"),
        *("15/Mar/24 10:30 AM", "15-Mar-2024 10:30", "15/Mar/2024:10:30:00 +0000"),
        *("15.03.2024 10:30", "15/03/2024 10:30", "15/03/24, 10:30", "3-15-2024 10:30"),
        *("15. März 2024 10:30 Uhr", "mardi 15 mars 2024 10:30", "15 de marzo de 2024 10:30"),
        *("2024年3月15日 10:30", "2024.03.15 10:30", "20240315T103000Z", "20240315103000"),
        *("1710498600", "1710498600.000000", 1710498600, 1710498600000, "1.7104986E+09"),
        *(45366.4375, "45366.4375", "45366,4375", "/Date(1710498600000)/"),
        *({"$date": "2024-03-15T10:30:00Z"}, {"$date": {"$numberLong": "1710498600000"}}),
        *({"$date": 1710498600000}, {"_seconds": 1710498600, "_nanoseconds": 0}),
        *(MOMENT, MOMENT.replace(tzinfo=None), pd.Timestamp(MOMENT), np.int64(1710498600)),
        np.datetime64("2024-03-15T10:30"),
    ],
    ids=str,
)
def test_each_spelling_of_one_moment(value):
    assert seconds(value) == MOMENT.timestamp()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024/03/05", "2024-03-05T00:00"),
        ("05.03.2024", "2024-03-05T00:00"),
        ("05/Mar/24 12:05 AM", "2024-03-05T00:05"),
        ("5 March 2024 12 pm", "2024-03-05T12:00"),
        ("March 2024", "2024-03-01T00:00"),
        (20240305, "2024-03-05T00:00"),
        (date(2024, 3, 5), "2024-03-05T00:00"),
    ],
)
def test_days(value, expected):
    assert minute(seconds(value)) == expected


@pytest.mark.parametrize(
    "value",
    ["soon", "01/02/2024", "March 5", "10:30", "2024", 35, "31/02/2024", True, {}, 10**400, pd.NaT],
    ids=lambda value: str(value)[:12],
)
def test_what_is_no_time_is_not_guessed(value):
    assert seconds(value) is None


@given(st.lists(st.sampled_from([*"0123 :/-+.,T²", "2024", "99", "Mar", "PM", "GMT", "Aa/b"])))
def test_no_text_raises(parts):
    assert isinstance(seconds("".join(parts), True), float | int | None)


def test_a_stream_goes_by_the_order_that_it_has_shown():
    decoder = Decoder(Settings())

    def decoded(day):
        return decode_all(decoder, [{"text": "a", "date": day}], None)

    assert decoded("05/03/2024").unreadable_times == 1
    decoded("25/03/2024")
    assert minute(decoded("05/03/2024").times[0]) == "2024-03-05T00:00"
