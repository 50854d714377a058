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
        ("a;b\n12.500;3\n1.250;4\n", "12.500.*--decimal"),
    ],
)
def test_doubtful_files_name_the_cause(tmp_path, text, words):
    with pytest.raises(cv.CoalvalError, match=words):
        read(tmp_path, text)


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
