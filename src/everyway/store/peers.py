"""The complete datasets of a store, by the question that they answer. Those of one question are each other's peers."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from everyway.core.errors import InputError, ResultError
from everyway.core.own_code.source import BY_NAME_ALONE
from everyway.store import checksummed
from everyway.store.layout import Dataset, Store
from everyway.store.manifest import Header, Manifest, total
from everyway.store.opened import Opened


class Peers:
    """Datasets that found the same in the same way are one group, so that many such cost no more than a few."""

    def __init__(self, store: Store) -> None:
        self._groups: dict[str, dict[str, dict[Dataset, None]]] = defaultdict(lambda: defaultdict(dict))
        with suppress(ResultError):  # A reader may be allowed into one dataset alone.
            for name, entry in sorted(store.entries().items()):
                dataset = Dataset(store.fs, f"{store.path}/{name}")
                if (entry["type"] == "directory" or entry.get("islink")) and not name.startswith("."):
                    with suppress(ResultError, KeyError):  # It is unfinished, damaged, or no dataset.
                        stamp = (entry["ino"], entry["mtime"]) if store.is_local and not entry["islink"] else object()
                        question, result = _stored_keys(dataset, stamp)
                        self._groups[question][result][dataset] = None

    def add(self, opened: Opened) -> None:
        """Take in a dataset that has been completed since."""
        question, result = _keys(opened.manifest)
        self._groups[question][result][opened.dataset] = None

    def of(self, opened: Opened) -> Iterator[Iterator[Opened]]:
        """Each group of this dataset's peers. Its members are opened one by one, as they are asked for."""

        def members(group: dict[Dataset, None]) -> Iterator[Opened]:
            for dataset in (dataset for dataset in group if dataset.path != opened.dataset.path):
                with suppress(ResultError, InputError):
                    peer = Opened(dataset)
                    if (
                        peer.manifest.receipts
                        and peer.header.question == question
                        and not _shows_an_edit(opened.header, peer.header)
                    ):
                        yield peer

        question = opened.header.question
        return map(members, self._groups[question].values())


def _shows_an_edit(ours: Header, theirs: Header) -> bool:
    """Whether a user's class gave two trees for one request, so that it no longer asks what it did.

    Another mode may have another tree anyway. But in a notebook, which has no files to compare, an edit is likelier.
    """
    name = ours.versions.get("class", "")
    is_one_request = ours.puzzle == theirs.puzzle and (ours.mode == theirs.mode or name.startswith(BY_NAME_ALONE))
    return bool(name) and is_one_request and ours.tree != theirs.tree


def _keys(manifest: Manifest) -> tuple[str, str]:
    if not manifest.receipts:
        raise ResultError("it is not complete")
    header, totals = manifest.header, total(manifest.receipts)
    result = [header.puzzle, header.mode, totals.digest, totals.counts, manifest.figures]
    return header.question, checksummed.checksum(result)


@lru_cache(maxsize=100_000)
def _stored_keys(dataset: Dataset, stamp: object) -> tuple[str, str]:
    """`stamp` changes when the manifest is replaced. Without this cache, a loop over a store's datasets would crawl."""
    return _keys(Manifest.read(dataset))
