import pytest

from hybrid_vrp import InputError, read_history


def history_on(tmp_path, dates):
    rows = [f"{date},1,0,D,depot,0,0\n{date},1,1,A,,1,1\n" for date in dates]
    (tmp_path / "h.csv").write_text("date,route,sequence,stop,type,x,y\n" + "".join(rows))
    return read_history(tmp_path / "h.csv")


@pytest.mark.parametrize(
    "dates", [["26-03-02"], ["26-03-02", "26-03-09"], ["26/03/02", "26/03/09"]]
)
def test_a_year_that_may_stand_first_is_not_read_as_a_day(tmp_path, dates):
    with pytest.raises(InputError, match="may have its year first or last"):
        history_on(tmp_path, dates)


@pytest.mark.parametrize("dates", [["16/03/26"], ["16-03-26", "23-03-26"]])
def test_a_year_that_plainly_stands_last(tmp_path, dates):
    assert history_on(tmp_path, dates).days[0].date.isoformat() == "2026-03-16"
