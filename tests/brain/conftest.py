import pytest


@pytest.fixture
def brain(hermes, server):
    hermes.with_search(server).settings(sources={"allow_private_hosts": True})
    return lambda *arguments, **options: (
        hermes("brain", "--json", "--depth=quick", *arguments, **options).json
    )


@pytest.fixture
def scripted(hermes, server, model, cli):
    """For a test on the real Hermes, runs those of its commands that need none."""
    model.requests, model.script = server.requests, lambda request: server.script(request)
    return cli
