"""One table, saved in the ways that people save it."""

import datetime
import io

import pandas as pd
import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import read_history, read_problem

CLEAN = """\
date,stop,type,x,y,demand
2026-03-16,D,depot,0,0,0
2026-03-16,Café €,delivery,1.5,-2,1200
2026-03-16,007,delivery,3,4,2.5
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(save, encoding):
    assert read_problem(save(CLEAN, encoding=encoding)).ids == ("D", "Café €", "007")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *[("cp1250", "Łódź Żabka"), ("cp1250", "Dvořák Plzeň"), ("cp1251", "Аптека")],
        *[
            ("cp1253", "Φούρνος"),
            ("cp1254", "\u015ei\u015fli F\u0131r\u0131n"),
            ("cp1257", "Rīgas Maiznīca"),
        ],
        *[("cp932", "東京ベーカリー"), ("gbk", "北京面包店"), ("cp949", "서울 빵집")],
        *[("cp1252", "Château d'Eau"), ("cp1252", "Caffè Città"), ("cp1252", "Peña Niño")],
    ],
)
def test_code_pages(save, encoding, name):
    assert read_problem(save(CLEAN.replace("Café €", name), encoding=encoding)).ids[1] == name


@pytest.mark.parametrize("saved", ["cp850", "utf-8", "utf-16"])
def test_a_given_code_page_leaves_unicode_files_alone(save, saved):
    path = save(CLEAN.replace(" €", ""), encoding=saved)
    assert read_problem(path, encoding="cp850").ids[1] == "Café"


def test_an_accent_far_down_a_long_file(save):
    text = CLEAN.replace("2026-03-16,Caf", f"{' ' * 999}\n" * 250 + "2026-03-16,Caf")
    assert read_problem(save(text, encoding="cp1252")).ids[1] == "Café €"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("007", "\u200b007\u00a0\0"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("1200", "1 200").replace("-2,", "\u22122e0,"),
        CLEAN.replace("007", '="007"').replace("0,0,0", "0,0,NULL"),
        "Orders, by date\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace("demand\n", "demand\n,,,km,km,kg\n") + "Total,,,4.5,2,1202.5\nPage 1 of 1",
        CLEAN + "2026-03-16,Lunch,Break,7,7,\n",
        CLEAN.replace(CLEAN[:25], "Delivery Date,CUSTOMER_NO,Stop Type,X,Y,Weight (kg)"),
        CLEAN.replace("\n", ",note\n").replace("demand,note", "demand,Customer Name"),
    ],
)
def test_spellings_of_one_table(save, contents, text):
    assert contents(read_problem(save(text))) == contents(read_problem(save(CLEAN)))


@pytest.mark.parametrize(
    "spelling",
    [
        *("16/03/2026", "3/16/26", "16.3.2026", "20260316", "46097", "16-Mar-26"),
        *('"Monday, March 16th, 2026"', "2026-03-16T23:30:00+01:00", "3/16/2026 12:00 AM"),
    ],
)
def test_dates(save, spelling):
    problem = read_problem(save(CLEAN.replace("2026-03-16", spelling)))
    assert problem.date == datetime.date(2026, 3, 16)


def test_one_date_settles_the_order_for_all(save):
    def days(*dates):
        rows = [f"{d},1,0,depot,0,0\n{d},1,1,A,1,1\n" for d in dates]
        history = read_history(save("date,route,sequence,stop,x,y\n" + "".join(rows)))
        return [f"{day.date:%b %d}" for day in history.days]

    assert days("03/04/2026", "13/04/2026") == ["Apr 03", "Apr 13"]
    assert days("03/04/2026", "04/13/2026") == ["Mar 04", "Apr 13"]
    with pytest.raises(InputError, match=r'row 4: "04/14/2026" has the month first'):
        days("13/04/2026", "04/14/2026")


def test_other_numbers_settle_the_decimal_mark(save):
    text = "stop;x;y;demand\ndepot;0;0;0\nA;{};1;1.234\n"
    assert read_problem(save(text.format("2.5"))).demands[1] == 1.234
    assert read_problem(save(text.format("2,5"))).demands[1] == 1234
    assert read_problem(save(text.format(2).replace(";", ","))).demands[1] == 1.234
    with pytest.raises(InputError, match=r'row 3: demand "1.234" could .* write 1.2340 or 1234'):
        read_problem(save(text.format(2)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2026-03-16", "03/04/2026", "row 2: nothing settles .*--date-order dmy for 2026-04-03"),
        ("2026-03-16", "2026-02-30", 'row 2: date must be a date .* not "2026-02-30"'),
        ("2.5", "two", 'row 4: demand must be a number, not "two"'),
        ("2.5", "1e999", "row 4: demand must be a number"),
        ("1200", '"1,5"', "row 4: .* with a decimal comma, as in the other rows"),
        ("2.5", "2,5", "row 4: there are 7 cells under 6 titles"),
        ("1200", '"1200', "row 3: a cell opens with a quote"),
        ("2.5\n", "2.5\n2026-03-16;B;delivery;1;1;1\n", "row 5: the separator"),
        ("demand", "Qty,Load", 'both "Qty" and "Load" could be the demand.*--column demand="Qty"'),
        ("stop", "Klant", 'no stop column.*"Klant".*--column stop='),
        (",y,", ",north,", "no y column"),
        ("demand", "demand,lat,lon", "both lat, lon and x, y"),
        (CLEAN, "", "no row holds column titles"),
        (CLEAN, CLEAN[:26], "no stops under the column titles"),
        (CLEAN, "\0\1\2\3" * 9, "not text"),
    ],
)
def test_faults_name_file_row_and_cause(save, old, new, cause):
    with pytest.raises(InputError, match=rf"table\.csv.*{cause}"):
        read_problem(save(CLEAN.replace(old, new)))


def test_sources_that_are_no_table(save, tmp_path):
    with pytest.raises(InputError, match=r"none\.csv: cannot read the file"):
        read_problem(tmp_path / "none.csv")
    with pytest.raises(InputError, match=r"a\.xlsx: cannot read the workbook"):
        read_problem(save(CLEAN, "a.xlsx"))
    with pytest.raises(InputError, match="path or a data frame, not list"):
        read_history([])


def test_a_workbook_with_typed_cells_a_cover_sheet_and_a_title(data, contents):
    book, clean = (read_history(data / name) for name in ("history.xlsx", "history-clean.csv"))
    assert contents(book) == contents(clean)


def test_data_frames(save, contents):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"])
    expected = contents(read_problem(save(CLEAN)))
    assert contents(read_problem(frame)) == expected
    assert contents(read_problem(frame.set_index("stop"))) == expected
    assert contents(read_problem(frame.convert_dtypes())) == expected
    assert read_problem(frame.assign(stop=[0.0, 7.0, 8.0])).ids == ("0", "7", "8")
    with pytest.raises(InputError, match='data frame, row 2: stop "007" has no x'):
        read_problem(frame.assign(x=[0, 1, None]))
