import re
import tomllib

from tests.support.pipeline import ROOT


def test_mypy_reads_each_part_of_the_provider_that_the_program_uses():
    """Otherwise mypy would accept any use of that part."""
    overrides = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["mypy"]["overrides"]
    [read] = [each["module"] for each in overrides if each.get("follow_imports") == "normal"]
    source = "".join(path.read_text() for path in ROOT.glob("infra/**/*.py"))
    used = {f"pulumi_gcp.{part}.*" for part in re.findall(r"\bgcp\.(\w+)\.", source)}

    assert used == {module for module in read if module.endswith(".*")}
