"""Histories as firms keep them: folders, workbooks, exports with no depot, plans added later."""

import datetime

import pytest
import xlsxwriter

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import read_history, read_problem
from hybrid_vrp.plan import Plan

DAY = "route,seq,stop,type,x,y\n1,0,D,depot,0,0\n1,1,007,,1,1.5\n1,2,Café,,2,2\n"
EXPORT = """\
Datum;Tour;Pos;Klant;X;Y;Kg
02/03/2026;1;1;007;1;1,5;1.200
02/03/2026;1;2;Café;2;2;2,5
"""
HINTS = {"columns": {"stop": "klant"}, "date_order": "dmy", "depot": "0,0"}
ORDERS = "date,stop,demand\n2026-03-09,Café,1.125\n2026-03-09,007,2\n"


def driven(history):
    return {
        str(day.date): [[day.problem.ids[node] for node in route] for route in day.routes]
        for day in history.days
    }


def workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for number, line in enumerate(text.splitlines()):
                sheet.write_row(number, 0, line.split(","))
    return path


@pytest.mark.parametrize(
    "name",
    [
        *("2026-03-16.csv", "routes_20260316_v2.csv", "16.03.2026.tsv", "Mon 16 March 2026.txt"),
        *("van 12 03-16-2026.csv", "2026/03/16.csv", "2026-03-16/van1.csv"),
    ],
)
def test_the_date_in_a_files_name(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text(DAY, encoding="utf-8")
    assert driven(read_history(tmp_path)) == {"2026-03-16": [["007", "Café"]]}


def test_a_folder_of_files_that_are_all_spelled_differently(tmp_path, save):
    save(DAY.replace(",", ";").replace(".", ","), "2026-03-02.csv", "cp1252")
    save("day,driver,eta,id,x,y\n2026-03-03,Jo,9:00,Café,2,2\n2026-03-03,Jo,9:30,007,,", "b.csv")
    workbook(tmp_path / "c.xlsx", {"Cover": "March", "4 Mar 2026": DAY, "2026-03-05": DAY})
    for stray in (".hidden.csv", "~$c.xlsx", "notes.docx"):
        save("not a table", stray)
    history = read_history(tmp_path)
    assert [day.date.day for day in history.days] == [2, 3, 4, 5]
    assert driven(history)["2026-03-03"] == [["Café", "007"]]
    assert {day.distance for day in history.days[2:]} == {history.days[0].distance}
    assert history.days[1].problem.coordinates.tolist() == [[0, 0], [1, 1.5], [2, 2]]


def test_merged_cells_hold_for_each_row_but_loads_count_once(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "report.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["date", "route", "seq", "stop", "x", "y", "demand"])
        for row, cells in enumerate([(0, "depot", 0, 0), (1, "A", 1, 1), (1, "A", 1, 1)], start=1):
            sheet.write_row(row, 2, cells)
        for cells, value in [("A2:A4", "2026-03-02"), ("B2:B4", "North"), ("G3:G4", 5)]:
            sheet.merge_range(cells, value)
    history = read_history(tmp_path / "report.xlsx")
    assert (driven(history), history.days[0].problem.demands[1]) == ({"2026-03-02": [["A"]]}, 5)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no table"),
        ({"2026-03-02.csv": DAY, "monday.csv": DAY}, r"monday\.csv: there is no date column, nor"),
        ({"03-04-2026.csv": DAY}, "--date-order dmy for 2026-04-03"),
        ({"2026-03-02.csv": DAY, "2026-03-03.csv": DAY.replace("2,2", "2,x")}, r"03\.csv, row 4"),
        ({"2026-03-02.csv": DAY, "2026-03-03.csv": DAY.replace("seq", "n")}, r"03\.csv: .* no seq"),
        (
            {"2026-03-02 export.csv": DAY, "2026-03-02 plan.csv": DAY.replace("\n1,", "\nR1,")},
            r"plan\.csv, row 3: the routes of 2026-03-02 are listed twice, .*export\.csv",
        ),
    ],
)
def test_faults_in_a_folder_name_their_file(tmp_path, save, files, cause):
    for name, text in files.items():
        save(text, name)
    with pytest.raises(InputError, match=cause):
        read_history(tmp_path)


@pytest.mark.parametrize(
    ("left_out", "option"),
    [("columns", "--column"), ("date_order", "--date-order"), ("depot", "--depot")],
)
def test_each_doubt_names_the_option_that_settles_it(save, left_out, option):
    (day,) = read_history(save(EXPORT), **HINTS).days
    assert (day.problem.ids, day.date) == (("Depot", "007", "Café"), datetime.date(2026, 3, 2))
    assert day.problem.demands.tolist() == [0, 1200, 2.5]
    with pytest.raises(InputError, match=option):
        read_history(save(EXPORT), **HINTS | {left_out: None})


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        ({"columns": {"stop": "Klnt"}}, 'no column has the title "Klnt"; there are .*"Klant"'),
        ({"columns": {"client": "Klant"}}, '"client" is not one of the columns'),
        ({"depot": "Yard"}, '--depot "Yard" is neither'),
        ({"encoding": "ascii"}, "not text in ascii"),
        ({"encoding": "rot13"}, "not text in rot13"),
    ],
)
def test_a_hint_that_does_not_fit(save, hint, cause):
    with pytest.raises(InputError, match=cause):
        read_history(save(EXPORT, encoding="cp1252"), **HINTS | hint)


def test_the_date_order_reads_two_digit_years(save):
    path = save(EXPORT.replace("02/03/2026", "11-03-02"))
    days = [read_history(path, **HINTS | {"date_order": o}).days[0] for o in ("dmy", "mdy", "ymd")]
    assert [str(day.date) for day in days] == ["2002-03-11", "2002-11-03", "2011-03-02"]


def test_the_depot_by_its_id_or_by_its_numbers(save):
    text = "route,seq,stop,x,y\n1,0,W,0,0\n1,1,A,1,1\n1,2,B,2,2\n"
    with pytest.raises(InputError, match="--depot"):
        read_history(save(text, "2026-03-02.csv"))
    expected = {"2026-03-02": [["A", "B"]]}
    assert driven(read_history(save(text, "2026-03-02.csv"), depot="W")) == expected
    assert driven(read_history(save(text + "1,99,W,0,0", "2026-03-02.csv"))) == expected


def test_vehicles_that_differ_keep_their_own_capacities(save):
    text = (
        "van,seq,stop,x,y,Weight (kg),Max weight (t)\nA,0,depot,0,0,,\nA,1,P,1,1,5,1\nB,1,Q,2,2,7,2"
    )
    (day,) = read_history(save(text, "2026-03-02.csv")).days
    assert [(v.name, v.capacity) for v in day.problem.fleet.named] == [("A", 1000), ("B", 2000)]


def test_orders_take_known_places_and_the_depot_from_the_history(save):
    later = "05/03/2026;1;1;007;3;3;1\n"
    history = read_history(save(EXPORT + later), **HINTS)
    problem = read_problem(save(ORDERS), history=history)
    assert problem.ids == ("Depot", "Café", "007")
    assert problem.coordinates.tolist() == [[0, 0], [2, 2], [3, 3]]
    mixed = read_problem(save("stop,x,y\nNew,9,9\n007,,\nDepot,,"), history=history)
    assert mixed.coordinates.tolist() == [[0, 0], [9, 9], [3, 3]]
    with pytest.raises(InputError, match=r'row 3: stop "7" has no coordinates, .*there is "007"'):
        read_problem(save(ORDERS.replace("007", "7")), history=history)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_plan_dropped_into_the_folder_reads_back(tmp_path, save, suffix):
    (tmp_path / "days").mkdir()
    save(EXPORT, "days/export.csv", "cp1252")
    ids = ["007", "7", "=1+1", "'=A1", "NA", "1E5", "3-4", 'Zoë; "Z"']
    rows = "".join(
        f'"{stop.replace(chr(34), 2 * chr(34))}"\t{i}\t1.25\n' for i, stop in enumerate(ids)
    )
    orders = save(f"stop\tx\ty\n{rows}".replace("\"'=", "\"''="), "orders 2026-03-09.tsv")
    problem = read_problem(orders, depot=(0, 0))
    Plan.from_nodes(problem, [[1, 2, 3], [4, 5, 6, 7, 8]]).write(tmp_path / f"days/plan{suffix}")
    assert driven(read_history(tmp_path / "days", **HINTS))["2026-03-09"] == [ids[:3], ids[3:]]


def test_a_plan_appended_to_an_export_in_another_spelling(tmp_path, save):
    export = save(EXPORT, "history.csv", "cp1252")
    problem = read_problem(save(ORDERS), history=read_history(export, **HINTS))
    Plan.from_nodes(problem, [[1], [2]]).write(tmp_path / "plan.csv")
    export.write_bytes(export.read_bytes() + (tmp_path / "plan.csv").read_bytes())
    history = read_history(export, **HINTS)
    assert driven(history) == {"2026-03-02": [["007", "Café"]], "2026-03-09": [["Café"], ["007"]]}
    assert [day.problem.demands.tolist() for day in history.days] == [[0, 1200, 2.5], [0, 2, 1.125]]
    export.write_bytes(export.read_bytes() + (tmp_path / "plan.csv").read_bytes())
    with pytest.raises(InputError, match="row 11: the routes of 2026-03-09 are listed twice"):
        read_history(export, **HINTS)


def test_corrections_to_a_plan(save):
    text = """\
date,route,sequence,stop,type,x,y,vehicle
2026-03-02,R1,0,D,depot,0,0,Jo
2026-03-02,R1,1,A,delivery,1,1,Jo
2026-03-02,R2,0,D,depot,0,0,Al
2026-03-02,R2,1,B,delivery,2,2,Al
2026-03-02,R2,0.5,C,unserved,3,3,
2026-03-02,,,E,unserved,4,4,
"""
    assert driven(read_history(save(text))) == {"2026-03-02": [["A"], ["C", "B"]]}
    with pytest.raises(InputError, match='row 3: route "R2" and vehicle "Jo" do not go together'):
        read_history(save(text.replace("R1,1,A", "R2,2,A")))
