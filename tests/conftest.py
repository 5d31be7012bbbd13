import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import enzyme
from tests.support.vaults import EXAMPLE_VAULT, write_files

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_user_settings(tmp_path_factory):
    """The developer's own models, keys and endpoints never reach a test."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "ENZYME_")) or name == "DEBUG"]:
            patch.delenv(name)
        # Nor does a test download any model but the English embedder.
        patch.setenv("ENZYME_RERANKER", "none")
        patch.setattr("enzyme.models.embedder.source.MULTILINGUAL_FROM_SHARE", 2)
        _point_user_folders(patch, home)
        yield


@pytest.fixture(autouse=True)
def own_user_folders(monkeypatch, tmp_path_factory):
    _point_user_folders(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.fixture
def make_vault(tmp_path):
    return lambda files: write_files(Path(tempfile.mkdtemp(prefix="vault", dir=tmp_path)), files)


@pytest.fixture
def compiled(make_vault):
    def build(files):
        vault = make_vault(files)
        enzyme.compile(vault, llm=False)
        return vault

    return build


@pytest.fixture(scope="session")
def example_vault(tmp_path_factory):
    """Compiled, and shared between tests: copy it before changing it."""
    vault = tmp_path_factory.mktemp("example") / "vault"
    shutil.copytree(EXAMPLE_VAULT, vault, ignore=shutil.ignore_patterns(".enzyme"))
    enzyme.compile(vault, llm=False)
    return vault


def _point_user_folders(patch, home):
    for kind in ("CONFIG", "DATA", "STATE"):
        patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "local"))  # platformdirs reads no XDG variable on Windows
