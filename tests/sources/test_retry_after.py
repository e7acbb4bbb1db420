import pytest
from multidict import CIMultiDict

from newsecho_services.infra.retry_after import retry_after

NOON = {"date": "Sat, 02 Jan 2027 12:00:00 GMT"}


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (503, {"retry-after": "120"}, 120),
        (429, {"retry-after": "1.5"}, 1.5),
        (503, {"retry-after": "Sat, 02 Jan 2027 12:02:00 GMT"}, 120),
        (503, {"retry-after": "Sat Jan  2 12:02:00 2027"}, 120),
        (503, {"retry-after": "Thu, 01 Jan 1970 00:10:00 GMT"}, 0),
        (503, {"retry-after": "9" * 5000}, 3600),
        (429, {"x-rate-limit-reset": "1798891320", "x-rate-limit-remaining": "0"}, 120),
        (429, {"x-rate-limit-reset": "1798891320", "x-rate-limit-remaining": "49"}, 0),
        (429, {"x-ratelimit-reset": "2027-01-02T12:02:00.000000Z"}, 120),
        (429, {"ratelimit-reset": "120", "retry-after": "soon"}, 120),
        (500, {"x-ratelimit-reset": "2027-01-02T12:02:00Z"}, 0),
        *[(429, {"retry-after": value}, 0) for value in ("-5", "nan", "²", "", "Sat, 99 Jan 99999 12:00:00 GMT")],
    ],
)
def test_each_way_of_asking_for_a_wait(status, headers, seconds):
    assert retry_after(status, CIMultiDict(NOON | headers), 3600) == seconds
