import pytest
from support.desk import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def brain(hermes, server):
    hermes.with_search(server).settings(sources={"allow_private_hosts": True})
    return lambda *arguments, **options: (
        hermes("brain", "--json", "--depth=quick", *arguments, **options).json
    )
