import pytest


@pytest.fixture
def brain(hermes, server):
    hermes.with_search(server).settings(sources={"allow_private_hosts": True})
    return lambda *arguments, **options: (
        hermes("brain", "--json", "--depth=quick", *arguments, **options).json
    )
