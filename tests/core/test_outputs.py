"""Reports in each format. In all of them, users' names stay text."""

import base64
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import coalval as cv

NAMES = ["=1+1", "<script>x</script>", "[bold]", "$a^$ & 5%", "a|b_c *d*", r"\input{x}", "#N/A", "_x", "@a"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def result():
    weights = np.arange(1.0, len(NAMES) + 1)
    return cv.value(cv.FunctionGame(lambda c: {"=a": c @ weights, "b": c.any(1)}, NAMES, vectorized=True))


def written(result, path):
    result.write(path)
    return path.read_text(encoding="utf-8")


def test_a_page_holds_everything_and_runs_nothing(result, tmp_path):
    page = Page(written(result, tmp_path / "r.html"))
    assert set(NAMES) <= set(page.texts) and "script" not in page.tags and len(page.sources) == 3
    for source in page.sources:
        drawing = ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,")))
        assert set(NAMES) <= set(drawing.itertext())
    assert set(NAMES) <= set(Page(result._repr_html_()).texts)


def test_a_page_gives_its_command(cli, tmp_path):
    cli("value", "examples/firm.csv", "--prior", "banzhaf", "--output", path := tmp_path / "r.html")
    texts = Page(path.read_text(encoding="utf-8")).texts
    assert {f"coalval value examples/firm.csv --prior banzhaf --output {path}", "Banzhaf", "30.00"} <= set(
        texts
    )


def test_a_workbook_holds_numbers_and_text(result, tmp_path):
    result.write(path := tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(path)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    rows = pd.read_excel(path, keep_default_na=False, engine="openpyxl")
    pd.testing.assert_frame_equal(rows, result.to_frame(), check_dtype=False, check_column_type=False)
    share = book["Table 1"]["F3"]
    assert (share.value, share.number_format) == (0.2, "#,##0.0%")


def test_markdown_renders_names_as_they_are(result, tmp_path):
    page = Page(MarkdownIt().enable("table").render(written(result, tmp_path / "r.md")))
    assert set(NAMES) <= set(page.texts) and not page.tags & {"script", "em", "a"}


def test_latex(result, tmp_path):
    text = written(result, tmp_path / "r.tex")
    assert r"\input" not in text and text.isascii()
    assert {len(re.findall(r"(?<!\\)&", line)) for line in text.splitlines() if line.endswith(r"\\")} == {5}
    if shutil.which("pdflatex"):
        paper = (
            r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\input{r}\end{document}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", paper], cwd=tmp_path, check=True, capture_output=True)


def test_the_size_plot_shows_values_under_binomial_priors():
    game = cv.TableGame(np.random.default_rng(0).normal(size=32))
    result = cv.value(game)
    sizes, values = result.plot_sizes().axes[0].lines[0].get_data()
    for size, value in zip(sizes[::12], values[::12], strict=True):
        assert value == pytest.approx(
            cv.value(game, cv.priors.Binomial(size / 5)).value[result.value.idxmax()]
        )


def test_views(cli, tmp_path):
    command = ("value", "examples/firm.csv", "--plot", path := tmp_path / "p.svg", "--view")
    assert cli(*command, "sizes").status == 0 and "binomial priors" in path.read_text(encoding="utf-8")
    assert "Choose from: main, sizes" in cli(*command, "shares").err
