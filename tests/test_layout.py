import ast
import subprocess
import sys
from importlib import import_module

import pytest

import callbench
from support import ROOT

LAYERS = ["core", "profiles", "impairments", "testbed", "recorder", "analysis", "cli"]


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_imports_only_from_those_below_it(folder):
    allowed = {*LAYERS[: LAYERS.index(folder) + 1], "__version__"}
    files = list((ROOT / folder).rglob("*.py"))
    upward = [
        (path, module)
        for path in files
        for module in imported_modules(path)
        if module.startswith("callbench.") and module.split(".")[1] not in allowed
    ]
    assert files
    assert not upward


def loaded_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_command_starts_without_heavy_libraries():
    assert not loaded_by("import callbench.cli.main") & {"numpy", "pydantic", "docker", "torch"}


def test_the_python_api_loads_no_extra_and_nothing_linux_only():
    assert not loaded_by("from callbench import *") & {"torch", "sklearn", "pyroute2", "docker"}


def test_the_package_offers_its_public_names():
    assert callbench.emodel().r == pytest.approx(93.206, abs=1e-3)
    assert "run" in dir(callbench)


def test_the_built_in_speech_is_under_two_megabytes():
    files = list((ROOT / "impairments/voices").rglob("*.flac"))
    assert 0 < sum(path.stat().st_size for path in files) < 2_000_000


def test_a_public_name_loads_only_what_it_needs():
    assert not loaded_by("from callbench import emodel") & {"matplotlib", "scipy", "soundfile"}
    assert import_module("callbench.public").__all__ == callbench.__all__
