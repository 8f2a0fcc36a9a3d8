import pytest

from adapters.files import csv_rows, json_rows
from adapters.files.rows import Rows
from memory.errors import InputError


def test_broken_json_rows_are_named_by_their_lines():
    json_rows.read('{"fact": "a"}\n{broken\nstill\n{"fact": "b"}\n{broken\n', rows := Rows())
    assert [line for line, _ in rows.contexts.values()] == [1, 4]
    assert [fault.partition(":")[0] for fault in rows.faults] == ["Line 2", "Line 5"]
    assert "up to line 3" in rows.faults[0]


def test_many_stray_quotes_spoil_only_their_own_lines():
    csv_rows.read("text\n" + "".join(f'"stray {n}\nfact {n}\n' for n in range(500)), rows := Rows())
    assert (len(rows.contexts), len(rows.faults)) == (500, 500)


def test_a_file_whose_every_line_opens_a_quote_is_refused():
    with pytest.raises(InputError, match="too many quotes"):
        csv_rows.read("text,key\n" + 'a","\n' * 2000, Rows())
