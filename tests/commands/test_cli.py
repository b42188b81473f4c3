import pytest
from typer.testing import CliRunner

from chirpcheck.cli import SECTIONS, build_app

COMMANDS = [name for section in SECTIONS.values() for name in section]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_command_has_its_own_help(name):
    arguments = [name, "--help"]
    assert name in CliRunner().invoke(build_app(["--help"]), ["--help"]).output
    assert "Arguments" in (text := CliRunner().invoke(build_app(arguments), arguments).output) or "--engine" in text


def test_every_module_of_commands_is_listed(repository):
    modules = {path.stem for path in (repository / "src/chirpcheck/commands").glob("*.py")}
    assert modules - {"__init__", "naming", "options"} == {
        name.replace("-", "_").replace("import", "import_ini") for name in COMMANDS
    }


def test_the_list_of_commands_imports_none_of_them(chirpcheck):
    imports = chirpcheck("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in imports
    assert not any(name in imports for name in ("chirpcheck.commands", "pydantic", "duckdb"))
