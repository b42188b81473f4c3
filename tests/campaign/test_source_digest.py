import pytest

from chirpcheck.planning.source_digest import imported_files


def test_every_kind_of_import_is_followed(tmp_path):
    sources = {
        "__init__.py": "",
        "stage.py": "import os\nfrom pkg.sub import a\ndef run():\n    from pkg.lazy import thing",
        "lazy.py": "import pkg.stage",
        "unused.py": "",
        "sub/__init__.py": "",
        "sub/a.py": "from . import b\nfrom ..up import x",
        "sub/b.py": "",
        "up.py": "",
    }
    (tmp_path / "pkg" / "sub").mkdir(parents=True)
    for name, text in sources.items():
        (tmp_path / "pkg" / name).write_text(text)
    assert set(imported_files("pkg.stage", tmp_path / "pkg")) == set(sources) - {"unused.py"}


@pytest.mark.parametrize(
    ("stage", "needed", "apart"),
    [
        ("inject", "simulate/noise.py", ("report/", "assess/", "planning/", "infer/fast")),
        ("recover", "infer/likelihood/exact.py", ("report/", "assess/", "planning/", "simulate/")),
        ("residual", "simulate/unit.py", ("report/", "planning/")),
    ],
)
def test_an_edit_elsewhere_leaves_a_stage_alone(stage, needed, apart):
    files = imported_files(f"chirpcheck.stages.{stage}")
    assert needed in files
    assert not [file for file in files if file.startswith(apart)]
