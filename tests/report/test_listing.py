from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from chirpcheck.report.terminal.listing import Listing

NAMES = st.text("abc=+_[]/", min_size=1, max_size=40)


@given(st.lists(st.tuples(NAMES, NAMES, st.lists(NAMES, max_size=8).map(" ".join)), max_size=5), st.integers(50, 150))
def test_no_word_is_broken_or_lost_at_any_width(rows, width):
    console = Console(width=width)
    with console.capture() as printed:
        console.print(Listing("Title", ("arm", "test", "reason"), rows))
    words = printed.get().split()
    assert {word for row in rows for cell in row for word in cell.split()} <= set(words)


def test_a_long_listing_says_where_the_rest_is(capsys):
    Console().print(Listing("Title", ("arm", "n"), [("a", 1)], 15, "verdicts"))
    assert "15 more in the report, and in the view verdicts" in capsys.readouterr().out
