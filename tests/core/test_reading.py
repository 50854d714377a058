import io

import numpy as np
import pandas as pd
import pytest

import coalval as cv

CLEAN = "size,price,town\n1.5,1200.25,Köln\n2.5,,Bonn\n3.25,-7,Köln\n4,8,Ulm\n"
EXPECTED = {
    "size": [1.5, 2.5, 3.25, 4],
    "price": [1200.25, np.nan, -7, 8],
    "town": ["Köln", "Bonn", "Köln", "Ulm"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()


def read(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode(encoding))
    return cv.read_table(path, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (GERMAN, "cp1252"),
        (CLEAN.replace(",,", ",NA,").replace(",", " "), "utf-8"),
        (pd.DataFrame(EXPECTED).to_string(), "utf-8"),
        (GERMAN.replace("1200", "1.200"), "utf-8"),
        ("sep=;\n" + GERMAN, "utf-8"),
        ("Prices, by town\n\n" + CLEAN, "utf-8"),
        ("Prices,,\n,,\n" + CLEAN + ",,\n,,\n", "utf-8"),
        (CLEAN.replace("\n", "\n\n"), "utf-8"),
        (CLEAN.replace("\n", ",\n"), "utf-8"),
        (LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",\n", "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace("-7,Köln", "-7,KÖLN"), "utf-8"),
        (CLEAN.replace("1200.25", '"$1,200.25"').replace("-7", "−7"), "utf-8"),
        ("".join(f"{k or ''},{line}\n" for k, line in enumerate(LINES)), "utf-8"),
        (LINES[0] + "\n" + "".join(f'"r{k}",{line}\n' for k, line in enumerate(LINES[1:])), "utf-8"),
        *[(CLEAN.replace(",,", f",{gap},"), "utf-8") for gap in ("NA", "n/a", ".", "-", "#N/A", "None", " ")],
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    found = read(tmp_path, text, encoding).reset_index(drop=True)
    pd.testing.assert_frame_equal(found, pd.DataFrame(EXPECTED), check_dtype=False, check_column_type=False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("1.5,2\n3,4\n", "header"),
        (CLEAN + "5,6\n", "line 6 has 2 cells"),
        (CLEAN + "5,6,Ulm,7\n", "line 6 has 4 cells"),
        (CLEAN.replace("town", "size"), "named 'size'"),
        (CLEAN + "11.25,1201.25,Total\n", "line 6 is a row of totals"),
        (CLEAN + "11.25,1201.25,\n", "line 6 is a row of totals"),
        ("name weight\nAnn Lee 3\nBo Yu 2\nCy Oz 1\n", "names 2 of 3"),
        ("a b c\n" + "1 2 3\n" * 50 + "1  3\n" + "1 2 3\n" * 50, "line 52 has 2 cells"),
        ("a;b\n12.500;3\n1.250;4\n", "12.500.*--decimal"),
    ],
)
def test_doubtful_files_name_the_cause(tmp_path, text, words):
    with pytest.raises(cv.CoalvalError, match=words):
        read(tmp_path, text)


@pytest.mark.parametrize("cells", ["39 mm|40 mm|41 mm", "12 500|13 700|900", "Ann Lee|Bo Yu|Cy Oz"])
def test_spaces_inside_one_column_do_not_split_it(tmp_path, cells):
    assert read(tmp_path, "two words\n" + cells.replace("|", "\n")).shape == (3, 1)


def test_options_settle_doubts(tmp_path):
    text = "a;b\n12.500;99\n1.250;4\n"
    assert read(tmp_path, text, decimal=",")["a"].tolist() == [12500, 1250]
    assert read(tmp_path, text, decimal=".", na=["99"]).sum().tolist() == [13.75, 4]


def test_a_mistyped_number_is_no_category(tmp_path):
    column = read(tmp_path, "Title\n" + CLEAN.replace("3.25", "3.2S"))["size"]
    assert not cv.reading.holds_words(column)
    with pytest.raises(cv.CoalvalError, match="column 'size', line 5 of .*table.csv, '3.2S'"):
        cv.reading.numbers(column)


@pytest.mark.parametrize("seed", range(6))
def test_long_files_number_their_lines(tmp_path, seed):
    rng, lines, starts = np.random.default_rng(seed), ["k,word"], []
    for k in range(9000):
        lines += [""] * (seed % 2 and rng.random() < 0.0005)
        starts.append(len(lines) + 1)
        broken = seed > 1 and len(lines) in (4095, 4096, 4066, 8191 + seed)
        lines += [f'{k},"two', 'lines, here"'] if broken else [f'{k},"a, b"' if seed > 3 else f"{k},a"]
    found = read(tmp_path, "\n".join(lines))
    assert found.index.tolist() == starts and found["k"].tolist() == list(range(9000))
    lines[starts[5000] - 1] += ",1"
    with pytest.raises(cv.CoalvalError, match=f"line {starts[5000]} has 3 cells"):
        read(tmp_path, "\n".join(lines))


@pytest.mark.parametrize(
    "title", ["Seats, 2020", "Seats, by party, at the last election", "Data, final\n", "# a, b\n# c"]
)
@pytest.mark.parametrize("table", ["name,w\nA,3\nB,2\n", "from,to\na,b\nb,c\n", "a,b,c\n1,2,\n3,5,\n4,4,\n"])
def test_a_title_may_hold_separators(tmp_path, title, table):
    expected = pd.read_csv(io.StringIO(table))
    found = read(tmp_path, f"{title}\n{table}").reset_index(drop=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, check_column_type=False)


def test_the_first_row_of_data_is_never_the_header(tmp_path):
    assert list(read(tmp_path, "name,weight\nA,unknown\nB,3\nC,4\n")) == ["name", "weight"]
    assert list(read(tmp_path, "from, to\na,b\nb,c\n")) == ["from", "to"]
    for series in (["2019", "2020"], ["0.5", "1", "2"]):
        assert list(read(tmp_path, f"k,{','.join(series)}\na{',1' * len(series)}\n")) == ["k", *series]
    with pytest.raises(cv.CoalvalError, match="line 1 holds numbers"):
        read(tmp_path, "A,3\nB,2\nC,2\n")


def test_decimal_marks_that_are_easily_missed(tmp_path):
    assert read(tmp_path, "x\n1,5\n2\n3,25\n")["x"].tolist() == [1.5, 2, 3.25]
    whole = "a;b\n" + "x;5\n" * 5000
    assert read(tmp_path, whole + "y;12,5\n")["b"].iloc[-1] == 12.5
    with pytest.raises(cv.CoalvalError, match="12.500"):
        read(tmp_path, whole + "y;12.500\n")
    with pytest.warns(cv.CoalvalWarning, match="8,96"):
        assert read(tmp_path, "off;price\n5.5%;8,96\n7.5%;9,2\n")["price"].tolist() == [8.96, 9.2]


@pytest.mark.parametrize("last", [",100", "Total votes,100.2", "Avg,25", "Mean,25\nSD,12.9"])
def test_summary_rows(tmp_path, last):
    with pytest.raises(cv.CoalvalError, match="line 6 is a row of totals"):
        read(tmp_path, f"name,w\nA,10\nB,20\nC,30\nD,40\n{last}\n")


def test_sums_that_may_be_data(tmp_path):
    assert len(read(tmp_path, "k,title,x\n1,One,5\n2,Two,4\n3,All about it,2\n4,Four,7\n")) == 4
    with pytest.warns(cv.CoalvalWarning, match="line, 6, holds the sum"):
        assert len(read(tmp_path, "name,w\nA,10\nB,20\nC,30\nD,40\nEU27,100\n")) == 5
