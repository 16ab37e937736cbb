import pytest


@pytest.fixture
def hermes(hermes, cli, request):
    """Only Hermes is tested here, so polyroute runs in this process, unless a test asks for `each_way`."""
    if "each_way" not in request.fixturenames:
        hermes.in_process = cli
    return hermes
