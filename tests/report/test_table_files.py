import csv

import pytest

from sotlab.report.blocks import Number, Table
from sotlab.report.table_files import as_csv, as_latex, as_markdown


def table(name):
    rows = [[name, Number(0.51234, interval=(0.4, 0.6), best=True)], ["B", Number(None)]]
    return Table("t", "Scores", ["Tracker", name], rows)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", "\t=1"])
def test_a_spreadsheet_gets_no_formula(name):
    header, row, _ = csv.reader(as_csv(table(name)).splitlines())
    assert header[1:] == [f"'{name}", f"'{name}, low", f"'{name}, high"]
    assert row == [f"'{name}", "0.51234", "0.4", "0.6"]


def test_a_negative_number_stays_a_number():
    assert as_csv(Table("t", "", ["gap"], [[Number(-0.5)]])) == '"gap"\n-0.5\n'


def test_markdown():
    assert as_markdown(table("<b>|*a*\n[x]")).splitlines()[3:] == [
        "| --- | ---: |",
        r"| &lt;b&gt;\|\*a\* \[x\] | **0.512** [0.400, 0.600] |",
        "| B | n/a |",
    ]


def test_latex():
    row = as_latex(table(r"[1]<b>&50%_\input{x}")).splitlines()[6]
    assert row == (
        r"{[}1{]}\textless{}b\textgreater{}\&50\%\_\textbackslash{}input\{x\} & "
        r"$\mathbf{0.512}$ {\scriptsize $[0.400, 0.600]$} \\"
    )
