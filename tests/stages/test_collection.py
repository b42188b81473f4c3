"""A worker collects garbage after each piece of work, which must not mean walking the libraries."""

import gc
import importlib
from contextlib import closing

from chirpcheck.runtime.worker import Worker


def test_what_a_later_piece_imports_is_not_walked_again(tmp_path, monkeypatch):
    (tmp_path / "late_library.py").write_text("TABLE = [[] for _ in range(50_000)]")
    monkeypatch.syspath_prepend(tmp_path)

    def count():
        (tmp_path / "walked").write_text(str(len(gc.get_objects())))

    with closing(Worker([lambda: None, lambda: importlib.import_module("late_library"), count], None)) as worker:
        assert [worker.do(index).error for index in range(3)] == [None] * 3
    assert int((tmp_path / "walked").read_text()) < 5_000
