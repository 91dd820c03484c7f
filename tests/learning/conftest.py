import shutil
from functools import cache

import pytest

from corpus import Corpus


@pytest.fixture(scope="session")
def copy_of(tmp_path_factory):
    """Puts at a new target the database that a function builds. Each function runs only once."""

    @cache
    def built_by(build):
        path = tmp_path_factory.mktemp(build.__name__) / "corpus.db"
        with Corpus(path, workers=1) as corpus:
            build(corpus)
        return path

    def copy(build, target):
        if "://" in str(target):
            with Corpus(built_by(build)) as original:
                original.copy(target)
        else:
            shutil.copy(built_by(build), target)

    return copy
