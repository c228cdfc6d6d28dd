"""A dataset's plan and manifest, which are stored before any work. Either can be restored from the other."""

import uuid
from contextlib import suppress
from typing import NamedTuple, Self

from everyway.core.errors import InputError, ResultError
from everyway.core.text.words import say
from everyway.store import sealed
from everyway.store.folder import STAGING, Damaged, Missing, Taken
from everyway.store.layout import FORMAT, MANIFEST, PLANS, Dataset, is_litter
from everyway.store.manifest import Header, Manifest, Plan

ELSEWHERE = "choose another --out"


class Orphaned(Damaged):
    """A folder has parts, but neither a plan nor a manifest."""


class Beginning(NamedTuple):
    """Whichever of the two can be read. Both are None if the dataset has not been begun."""

    plan: Plan | None = None
    manifest: Manifest | None = None

    @property
    def header(self) -> Header | None:
        return self.manifest.header if self.manifest else self.plan.header if self.plan else None

    @classmethod
    def read(cls, dataset: Dataset) -> Self:
        entries, plan, manifest = {name for name in dataset.entries() if not is_litter(name)}, None, None
        if not entries - {STAGING}:
            return cls()
        with suppress(Damaged):
            manifest = Manifest.read(dataset.patient() if MANIFEST in entries else dataset)
        likeliest = next((file for file in PLANS.values() if file in entries), PLANS[FORMAT])
        file = manifest.header.plan_file if manifest else likeliest
        with suppress(Damaged):
            plan = Plan.read(dataset.patient() if file in entries else dataset, file)
        if plan and manifest and plan.header.plan != manifest.header.plan:
            raise ResultError(f"{dataset}/{file} and its {MANIFEST} belong to different datasets; {ELSEWHERE}.")
        if plan or manifest:
            return cls(plan, manifest)
        if any(sealed_parts(dataset)):
            raise Orphaned(f"{dataset} is damaged: it has parts, but no plan or manifest")
        raise InputError(f"{dataset} has files, but no plan or manifest that can be read; {ELSEWHERE}.")


def sealed_parts(dataset: Dataset) -> list[str]:
    """The files that everyway wrote as parts, for when no manifest says which those are."""
    found = []
    for file in dataset.part_files():
        with suppress(Damaged), sealed.reading(dataset, file, check=False):
            found.append(file)
    return found


def store_manifest(dataset: Dataset, header: Header) -> Manifest:
    """Write an incomplete manifest, unless another driver has written one by now. Returns the one in the store."""
    manifest = Manifest(header)
    with suppress(Taken):
        manifest.write(dataset, replace=False)
        return manifest
    try:
        return Manifest.read(dataset.patient())
    except Missing:
        raise
    except Damaged:
        aside = f"manifest-damaged-{uuid.uuid4().hex[:8]}.json"
        say(f"{dataset}/{MANIFEST} is damaged; keeping it as {aside}, and writing it again.")
        with dataset.publishing(aside) as upload:
            upload.write(dataset.contents(MANIFEST))
        manifest.write(dataset)
        return manifest
