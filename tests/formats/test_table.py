import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chirpcheck.errors import InputError
from chirpcheck.formats.number_table import by_frequency, read_numbers
from chirpcheck.formats.text import read_text

VALUES = [[10.5, 4e-23], [20.25, 2.5e-23], [1024.0, 3e-23]]


@pytest.mark.parametrize(
    "text",
    [
        "10.5 4e-23\n20.25 2.5e-23\n1024 3e-23",
        "\ufefff,asd\r\n10.5,4e-23\r\n20.25,2.5e-23\r\n1024,3E-23\r\n,\r\n",
        "Curves of 2024;\n\nFrequency (Hz);ASD\n10,5;4e-23\n20,25;2,5e-23\n;\n1024;3e-23",
        "10,5 4e-23\n20,25 2,5e-23\n1024 3e-23",
        '"f","asd"\r"10.5","4e-23"\r"20.25","2.5e-23"\r"1024","3e-23"',
        "% MATLAB\n   1.05e+01\t4e-23  # the first\n2.025e1\t2.5e-23\n1024\t3e-23\t\n",
        "asd,frequency\n4e-23,10.5\n2.5e-23,20.25\n3e-23,1024",
        "1024 3e-23\n20.25 2.5e-23\n20.25 2.5e-23\n10.5 4e-23",
        ",f,asd\n0,10.5,4e-23\n1,20.25,2.5e-23\n2,1024,3e-23",
        "f,asd,remarks\n10.5,4e-23,checked\n20.25,2.5e-23,\n1024,3e-23,fine",
        "f asd\n10.5 4e-23\nf asd\n20.25 2.5e-23\n1024 3e-23",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_numbers(tmp_path, text):
    path = tmp_path / "curve.txt"
    path.write_bytes(text.encode())
    assert by_frequency(read_numbers(path)).tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f,asd\nn/a,4e-23\n20,3e-23\n30,3e-23", "line 2: column 1 holds 'n/a'"),
        ("f,asd\n#DIV/0!,4e-23\n20,3e-23\n30,3e-23", "line 2: column 1 holds '#DIV/0!'"),
        ("10 4e-23\n20 3e-23\n30", "line 3: 1 columns"),
        ("10 4e-23\n30 3e-23\n20 3e-23\n40 3e-23", "line 3: frequency 20 follows 30"),
        ("10 4e-23\n10 3e-23\n20 3e-23", "each frequency once"),
        ("20\t4.5e-23\n1,024\t3.5e-23", "line 2: the comma in '1,024' may mark decimals or thousands"),
        ("f (rad/s),asd\n1,4e-23\n2,3e-23", "Convert it to Hz"),
        ("f,asd\n", "no line of numbers"),
        ("\n \n", "empty"),
    ],
)
def test_a_damaged_table_is_refused_with_its_line(tmp_path, text, message):
    path = tmp_path / "curve.txt"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        by_frequency(read_numbers(path))


def test_the_size_limit_holds_for_the_unpacked_file(tmp_path):
    path = tmp_path / "small.txt.gz"
    path.write_bytes(gzip.compress(b"1" * 2_000_000))
    with pytest.raises(InputError, match="larger than 1 MB"):
        read_text(path, 1)


def test_what_is_not_utf8_text_is_named(tmp_path):
    (tmp_path / "wide.txt").write_text("10 1e-23", encoding="utf-16")
    for name, message in {"wide.txt": "UTF-16", "": "folder", "absent": "no such file"}.items():
        with pytest.raises(InputError, match=message):
            read_text(tmp_path / name, 1)


@given(
    rows=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), min_size=1, max_size=5),
    style=st.sampled_from([(" ", "."), ("\t", "."), (",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ",")]),
    top=st.sampled_from(["", "# a comment, with; marks\n", "A title\n\n"]),
)
def test_any_numbers_survive_any_separator(tmp_path_factory, rows, style, top):
    separator, point = style
    path = tmp_path_factory.getbasetemp() / "numbers.txt"
    path.write_text(top + "\n".join(separator.join(f"{v:.17e}".replace(".", point) for v in row) for row in rows))
    np.testing.assert_array_equal(read_numbers(path).values, rows)


@given(st.text(alphabet='0123456789.,;e-# \t\n"(a', max_size=40))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "scraps.txt"
    path.write_text(text)
    try:
        frequencies = by_frequency(read_numbers(path))[:, 0]
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert (np.diff(frequencies) > 0).all()
