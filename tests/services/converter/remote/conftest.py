import pytest

from recast_local.stack.graph import evaluate
from tests.support.pipeline import tenant, write_stack
from tests.support.rig import Rig
from tests.support.vendor import Vendor


@pytest.fixture(scope="session")
def shared_vendor():
    with Vendor() as vendor:
        yield vendor


@pytest.fixture
def vendor(shared_vendor):
    shared_vendor.script()
    return shared_vendor


@pytest.fixture(scope="session")
def remote_rig(tmp_path_factory, shared_vendor):
    folder, common = tmp_path_factory.mktemp("remotes"), {"url": shared_vendor.url, "residency": "eu"}
    remotes = {
        "cad": {**common, "tokenSecret": "cad-token", "maxMegabytes": 1, "maxInFlight": 24, "perSecond": 100},
        "run": {**common, "idToken": True},
        "brief": {**common, "deadlineSeconds": 1},
        "single": {**common, "maxInFlight": 1},
        "narrow": {**common, "maxInFlight": 6, "perSecond": 100},
        "slow": {**common, "slow": True},
        "unset": {**common, "tokenSecret": "never-filled"},
        "other": common,
    }
    allowed = [name for name in remotes if name != "other"]
    tenants = {
        "acme": tenant("acme", residency="eu", policy={"remotes": allowed}),
        "globex": tenant("globex", policy={"remotes": ["run"]}, origins={"DE": {"remotes": []}}),
    }
    timeouts = {"convert": 2.5, "service": 3, "step": 4, "watch": 3}
    with Rig(
        evaluate(write_stack(folder, tenants, remotes=remotes, timeouts=timeouts)), folder, speed=10
    ) as rig:
        rig.set_secret("cad-token", b"vendor-token\n")
        yield rig


@pytest.fixture
def rig(remote_rig):
    return remote_rig


@pytest.fixture
def drawing(tmp_path):
    path = tmp_path / "bridge.dwg"
    path.write_bytes(b"AC1032 a drawing that only the vendor can read")
    return path
