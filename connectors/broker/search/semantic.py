"""Loads the model and embeds tools in the background, so that no search waits for either."""

import logging
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from threading import Lock, Thread
from typing import TYPE_CHECKING

from django.conf import settings

from connectors.broker.search.index import Index

if TYPE_CHECKING:
    from connectors.broker.search.model import Model

RETRY_SECONDS = 300
_TOOLS_PER_TURN = 8

logger = logging.getLogger(__name__)
# Not a daemon thread: one that is inside the model when Python exits aborts the process.
_background = ThreadPoolExecutor(1, thread_name_prefix="search")


class NoModelError(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} Tools are found by words alone.")
        self.fix = fix


def load(source: str) -> "Model":
    try:
        from connectors.broker.search import model

        return _background.submit(model.Model, *model.find_files(source)).result()
    except ImportError as error:
        cause = f"PATCHBAY_SEARCH_MODEL is set, but {error.name} is not installed."
        raise NoModelError(cause, "Install patchbay[meaning], or unset it.") from None
    except Exception as error:  # The three libraries' errors have no nearer base in common.
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        fix = "Set PATCHBAY_SEARCH_MODEL to an ONNX embedding model's folder, or to its name on a hub within reach."
        raise NoModelError(f"The search model {source} cannot be loaded: {reason}.", fix) from None


class _Embedder:
    def __init__(self, source: str) -> None:
        self._source = source
        self._model: Model | None = None
        self._next_try = float("-inf")
        self._lock = Lock()

    def model(self) -> "Model | None":
        """Starts loading it if that is due."""
        with self._lock:
            if time.monotonic() >= self._next_try:
                self._next_try = float("inf")
                Thread(target=self._load, name="search-model", daemon=True).start()
        return self._model

    def _load(self) -> None:
        try:
            self._model = load(self._source)
        except NoModelError as error:
            logger.warning("%s %s", error, error.fix)
            self._next_try = time.monotonic() + RETRY_SECONDS

    def begin(self, model: "Model", index: Index) -> None:
        with self._lock:
            begun, index.being_embedded = index.being_embedded, True
        if not begun and not _gather(index):
            _queue(model, weakref.ref(index))


@cache
def _embedder(source: str) -> _Embedder:
    return _Embedder(source)


def current_model() -> "Model | None":
    """None while meaning is off, loading or broken. The first call starts the loading."""
    return _embedder(settings.SEARCH_MODEL).model() if settings.SEARCH_MODEL else None


def similarities(index: Index, query: str) -> list[float] | None:
    """The query's cosine with each tool, or None when words must do."""
    model = current_model()
    if model is None:
        return None
    _embedder(settings.SEARCH_MODEL).begin(model, index)
    return model.similarities(query, index.vectors) if index.vectors and model.can_read(query) else None


def _queue(model: "Model", held: weakref.ref[Index]) -> None:
    with suppress(RuntimeError):  # The process is stopping.
        _background.submit(_take_turn, model, held)


def _take_turn(model: "Model", held: weakref.ref[Index]) -> None:
    """Offers take turns, so a large one delays no other. One that has left the cache is dropped."""
    if (index := held()) is None:
        return
    try:
        for document in [it for it in index.documents if it.vector is None][:_TOOLS_PER_TURN]:
            document.vector = model.embed_tool(document.heading, document.passage)
    except Exception:
        logger.exception("A tool could not be embedded, so its offer is searched by words alone.")
        return
    if not _gather(index):
        _queue(model, held)


def _gather(index: Index) -> bool:
    vectors = [document.vector for document in index.documents if document.vector]
    if len(vectors) == len(index.documents):
        index.vectors = b"".join(vectors)
    return index.vectors is not None
