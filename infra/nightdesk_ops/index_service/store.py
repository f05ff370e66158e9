"""The collections in one folder."""

import re
import shutil
import threading
from pathlib import Path

from nightdesk_ops.index_service import folders
from nightdesk_ops.index_service.collection import Collection, missing
from nightdesk_ops.index_service.refusal import Refusal

_NAME = re.compile(r"\w[\w.-]{0,200}", re.ASCII)


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._changing = threading.Lock()
        self._collections: dict[str, Collection] = {}
        self._closed = threading.Event()
        folder.mkdir(parents=True, exist_ok=True)
        for link in folder.glob(f"*/{folders.CURRENT}"):
            folders.sweep(link.parent)
            self._collections[link.parent.name] = Collection(link.parent)

    def names(self) -> list[str]:
        """An operator may have deleted a collection's folder under the running service."""
        return sorted(name for name in list(self._collections) if self.holds(name))

    def holds(self, name: str) -> bool:
        return name in self._collections and (self._folder / name / folders.CURRENT).is_symlink()

    def __getitem__(self, name: str) -> Collection:
        collection = self._collections.get(name)
        if not (collection and self.holds(name)):
            raise missing(name)
        return collection

    def create(self, name: str, body: bytes) -> None:
        if not _NAME.fullmatch(name):
            raise Refusal(400, "A collection's name takes letters, digits, '.', '-' and '_'.")
        with self._changing:
            if self.holds(name):
                raise Refusal(409, f"Wrong input: Collection `{name}` already exists!")
            self._remove(name)
            self._folder.mkdir(parents=True, exist_ok=True)
            collection = Collection(self._folder / name)
            collection.create(body)
            self._collections[name] = collection

    def delete(self, name: str) -> bool:
        with self._changing:
            held = self.holds(name)
            if held:
                self._remove(name)
            return held

    def tend(self) -> None:
        """Loads the collections, then keeps them optimised until `close`."""
        for collection in list(self._collections.values()):
            collection.warm()
        while not self._closed.wait(1):
            for collection in list(self._collections.values()):
                collection.tidy_if_idle()

    def close(self) -> None:
        self._closed.set()
        for collection in list(self._collections.values()):
            collection.close()

    def _remove(self, name: str) -> None:
        if collection := self._collections.pop(name, None):
            collection.close()
        (self._folder / name / folders.CURRENT).unlink(missing_ok=True)
        shutil.rmtree(self._folder / name, ignore_errors=True)
