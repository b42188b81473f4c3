import pytest

from chirpcheck.commands import plot as command
from chirpcheck.errors import InputError
from chirpcheck.report.figures.kinds import KINDS
from chirpcheck.report.latex.tables import TABLES
from chirpcheck.report.plot import plot


def test_the_command_offers_every_figure_and_table():
    assert (tuple(KINDS), tuple(TABLES)) == (command.FIGURES, command.TABLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figure": "voilins"}, "Did you mean violins"),
        ({"figure": "estimates"}, "Give --table estimates"),
        ({"figure": "bias", "table": "bias"}, "not both"),
        ({"arm": ["control"], "label": ["a", "b"]}, "one --label for each"),
        ({}, "corner.pdf exists"),
        ({"output": "x.doc"}, "must end in"),
        ({"output": "none/x.pdf"}, "no folder"),
        ({"output": "run/figures/bias.pdf"}, "the run's own files"),
    ],
)
def test_a_bad_request_is_refused_and_overwrites_nothing(hostile, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corner.pdf").write_text("mine")
    (tmp_path / "run").symlink_to(hostile.root)
    paths = {"output": tmp_path / options["output"]} if "output" in options else {}
    with pytest.raises(InputError, match=message):
        command.plot(hostile.root, **options | paths)
    assert (tmp_path / "corner.pdf").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "start"),
    [("a.pdf", b"%PDF"), ("a.EPS", b"%!PS"), ("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.tex", b"% ")],
)
def test_the_suffix_chooses_the_format(hostile, tmp_path, file, start):
    plot(str(hostile.root), "bias", str(tmp_path / file), arms="control", parameters=["chirp_mass"], width="4")
    assert (tmp_path / file).read_bytes().startswith(start)


def test_the_command_draws_every_arm_unless_some_are_named(hostile, chirpcheck, tmp_path):
    for options in (["bias", "-o", tmp_path / "bias.svg"], ["--table", "bias", "-o", tmp_path / "bias.tex"]):
        done = chirpcheck("plot", hostile.root, *options)
        assert done.returncode == 0, done.stderr
        assert all(arm in options[-1].read_text() for arm in ("control", "noise=zero"))
