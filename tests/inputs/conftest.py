import pytest

from vaxdes.core.luck import Luck
from vaxdes.scenario.scenario import Scenario
from vaxdes.society.society import build_society


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def society():
    def society(replicate=0, **keys):
        return build_society(Scenario(events=[], **keys), Luck(1, replicate))

    return society
