import tomllib

import pytest
from packaging.requirements import Requirement
from support import ROOT


@pytest.mark.parametrize(
    ("system", "machine", "newest"),
    [
        ("darwin", "x86_64", "0.62.1"),  # Later releases have no wheel for Intel Macs.
        ("darwin", "arm64", "0.63.0"),
        ("linux", "x86_64", "0.63.0"),
        ("win32", "AMD64", "0.63.0"),
    ],
)
def test_each_system_gets_a_numba_that_has_a_wheel_there(system, machine, newest):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    there = {"sys_platform": system, "platform_machine": machine}
    numbas = [
        each
        for each in map(Requirement, project["dependencies"])
        if each.name == "numba" and (not each.marker or each.marker.evaluate(there))
    ]
    allowed = [v for v in ("0.62.1", "0.63.0") if all(v in each.specifier for each in numbas)]
    assert numbas
    assert allowed[-1] == newest
