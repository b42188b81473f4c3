"""Where numba keeps a kernel's machine code. task_environment.py names this class to it."""

from pathlib import Path

from numba.core.caching import UserProvidedCacheLocator

from chirpcheck.layout import PIPELINE


class SourceCopyLocator(UserProvidedCacheLocator):
    """By the name of the source's copy, which is its digest. numba's own goes by the copy's place, which may differ."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        folder = Path(py_file).resolve().parent
        if folder.is_relative_to(PIPELINE):
            return "_".join(folder.relative_to(PIPELINE.parent).parts)
        return str(super().get_suitable_cache_subpath(py_file))
