"""Each destination, as the worker last found it. Nothing is sent."""

from collections.abc import Iterator

from connectors.console.destinations.models import Destination
from connectors.console.destinations.progress import progress_of
from connectors.console.destinations.sending import NO_ADDRESS
from connectors.console.destinations.targets import target_of
from connectors.console.doctor.findings import Finding, fault, ok, warning
from people import page_urls
from people.models import Organisation
from people.scope import tenant_scope


def check(slug: str) -> Iterator[Finding]:
    for organisation in Organisation.objects.filter(**{"slug": slug} if slug else {}).order_by("slug"):
        with tenant_scope(organisation.pk):
            findings = [finding for each in Destination.objects.order_by("name") for finding in _examine(each)]
        yield from findings


def _examine(destination: Destination) -> Iterator[Finding]:
    slug = destination.organisation.slug
    subject, page = f"Destination {slug}/{destination}", page_urls.absolute(destination.page, slug)
    if target_of(destination) is None:
        yield fault(subject, NO_ADDRESS, f"Have an admin open it: {page}")
        return
    for progress in map(progress_of, destination.feeds.all()):
        what = progress.feed.get_subject_display()
        behind = f"{progress.behind:,} behind" if progress.behind else "nothing is waiting"
        if progress.state == "failing":
            yield fault(subject, f"{what}: failing, and {behind}. {progress.error}", f"Mend it, then test it: {page}")
        elif progress.state == "slow":
            yield warning(subject, f"{what}: too slow, and {behind}.", f"Give its receiver more capacity: {page}")
        else:
            yield ok(subject, f"{what}: {behind}.")
