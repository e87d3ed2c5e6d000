import pytest

from connectors.broker.search import semantic
from tests.connectors.broker.search.samples import MODEL
from tests.support.processes import wait_for


@pytest.fixture(scope="session")
def model_files():
    try:
        semantic.load(MODEL)
    except semantic.NoModelError as error:
        pytest.skip(str(error))
    from connectors.broker.search.model import find_files

    return find_files(MODEL)


@pytest.fixture
def model(model_files, settings):
    settings.SEARCH_MODEL = MODEL
    return wait_for(semantic.current_model, "the model to load")
