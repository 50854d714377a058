"""Every format gives the table that a clean CSV file does, and doubtful tables are refused."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import coalval as cv

PENGUINS = "examples/penguins.csv"
WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "indexed.xlsx": lambda frame, path: frame.to_excel(path, startrow=3, startcol=2),
    "dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "tsv": lambda frame, path: frame.to_csv(path, sep="\t", decimal=",", encoding="utf-16"),
}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def text_file(tmp_path, text):
    (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize("ending", WRITERS)
@pytest.mark.parametrize(
    "command",
    [
        f"select {PENGUINS} --target body_mass_g",
        "outliers examples/parcels.csv",
        "value examples/firm.csv",
        "value examples/journeys.csv --worths dividends",
        "voting examples/security_council.csv --quota 9 --veto permanent",
        "effects examples/wages.csv --outcome wage --factors schooling,union --levels schooling=school,college,degree",
    ],
    ids=lambda command: command[:24],
)
def test_each_format_gives_the_same_answer(cli, tmp_path, command, ending):
    name, source, *rest = command.split()
    WRITERS[ending](pd.read_csv(source), path := tmp_path / f"data.{ending}")
    expected, found = (cli(name, file, *rest, "--format", "csv").frame for file in (source, path))
    pd.testing.assert_frame_equal(*(each.drop(columns="line", errors="ignore") for each in (found, expected)))


def test_sheets(cli, tmp_path):
    seats = {
        "Cover": [["Seats in two parliaments"]],
        "Old": [["Seats"], [], ["name", "weight"], ["a", 2], ["b", 1], ["c", 1], [], ["Source: made up"]],
        "2024": [["Name ", "WEIGHT"], [1, "1,5"], ["NA", 1.5]],
    }
    path = workbook(tmp_path / "seats.xlsx", **seats)
    first = cli("voting", path, "--format", "csv")
    assert first.frame["value"].tolist() == pytest.approx([2 / 3, 1 / 6, 1 / 6])
    assert "Read the sheet 'Old'" in first.err and "from row 8" in first.err
    for sheet in ("2024", "3"):
        found = cv.read_table(path, sheet=sheet, text=["name"])
        assert found.to_numpy().tolist() == [["1", 1.5], ["NA", 1.5]]
    assert "Cover, Old, 2024" in cli("voting", path, "--sheet", "New").err
    assert cli("voting", "examples/firm.csv", "--sheet", "1").status == 2


def test_a_merged_label_belongs_to_each_of_its_rows(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["town", "x"], ["Ulm", 1], [None, 2], ["Bonn", 4]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert cv.read_table(path)["town"].tolist() == ["Ulm", "Ulm", "Bonn"]


@pytest.mark.parametrize(
    "rows, words",
    [
        ([], "empty"),
        ([["x", "y"]], "no rows"),
        ([["x", "x"], [1, 2]], "named 'x'"),
        ([["x", "y"], [1, 2], [2, "3.O"], [4, 4], [3, 1]], "column 'y', row 3"),
        (
            [["k", "x", "y"], ["a", 1, 2], ["b", 2, 3], ["c", 4, 4], ["Total", "=SUM(B2:B4)", 9]],
            "row 5 is a row of",
        ),
        ([["x", "y"], [1, "12.500"], [2, "1.250"]], "--decimal"),
    ],
)
def test_doubtful_sheets(cli, tmp_path, rows, words):
    ran = cli("importance", workbook(tmp_path / "a.xlsx", data=rows), "--target", "y")
    assert ran.status == 2 and words in ran.err


@pytest.mark.parametrize("ending", ["xlsx", "dta", "sav", "parquet"])
def test_a_damaged_file(cli, tmp_path, ending):
    WRITERS[ending](pd.read_csv(PENGUINS), path := tmp_path / f"data.{ending}")
    path.write_bytes(path.read_bytes()[:400])
    ran = cli("outliers", path)
    assert ran.status == 2 and "damaged" in ran.err


def test_stata_codes_and_single_precision(tmp_path):
    frame = pd.DataFrame({"w": np.float32([0.7, 0.1, 0.2]), "region": pd.Categorical(["n", "s", "w"])})
    frame.to_stata(path := tmp_path / "a.dta", write_index=False)
    with pytest.warns(cv.CoalvalWarning, match="region"):
        assert cv.read_table(path).to_numpy().tolist() == [[0.7, 0], [0.1, 1], [0.2, 2]]


@pytest.mark.parametrize(
    "text",
    [
        "Seats, 2024\nname,weight\na,3\nb,1\nTotal SA,7\n",
        "name,weight\na,3 votes\nb,1 votes\nTotal SA,7 votes\n",
        "name,weight\na,3\nb,1\nTotal SA,7\nSource: the register, 2024\n",
        "name,weight\na,3\nb,1\nTotal SA,7\n,\nAs at the end of May,\n",
        "name,weight\na,３．０\nb,1\nTotal SA,7\n",
    ],
)
@pytest.mark.filterwarnings("ignore:Left out the notes")
def test_titles_units_and_notes(tmp_path, text):
    assert cv.read_table(text_file(tmp_path, text)).to_dict("list") == {
        "name": ["a", "b", "Total SA"],
        "weight": [3, 1, 7],
    }


@pytest.mark.parametrize(
    "rows, line",
    [
        ("a,3\nb,1\nSum,4\n", 4),
        ("a,3\nb,1\nAll parties,4\n", 4),
        ("EU total,6\na,3\nb,1\nc,2\n", 2),
        ("a,3\nb,1\nSubtotal,4\nc,2\nd,5\n", 4),
    ],
)
def test_totals_anywhere(tmp_path, rows, line):
    with pytest.raises(cv.CoalvalError, match=f"line {line} is a row of totals"):
        cv.read_table(text_file(tmp_path, "name,weight\n" + rows))


def test_a_lone_code_is_pointed_out(cli, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"rating": rng.integers(1, 6, 60), "age": rng.integers(20, 98, 60), "y": rng.random(60)}
    )
    data.loc[5, "rating"] = 99
    data.to_csv(path := tmp_path / "survey.csv", index=False)
    notes = cli("importance", path, "--target", "y", "--format", "csv").err
    assert "rating (line 7; the scale is 1 to 5)" in notes and "--na 99" in notes and "age (" not in notes
    data.drop(5).to_csv(clean := tmp_path / "clean.csv", index=False)
    data.to_excel(book := tmp_path / "survey.xlsx", index=False)
    expected = cli("importance", clean, "--target", "y", "--format", "csv").frame
    for file in (path, book):
        ran = cli("importance", file, "--target", "y", "--format", "csv", "--na", "98,99")
        pd.testing.assert_frame_equal(ran.frame, expected)


def test_an_edge_list_may_carry_other_columns(tmp_path):
    with pytest.warns(cv.CoalvalWarning, match="why"):
        graph = cv.reading.read_edges(text_file(tmp_path, "from,to,why\n007,NA,rivals\n"))
    assert list(graph.edges) == [("007", "NA")]
    with pytest.raises(cv.CoalvalError, match="3 columns"):
        cv.reading.read_edges(text_file(tmp_path, "x,y,z\na,b,c\nc,d,a\n"))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "huge.xlsx").open("wb") as file:
        file.truncate(301 << 20)
    with pytest.raises(cv.CoalvalError, match="limit"):
        cv.read_table(path)
