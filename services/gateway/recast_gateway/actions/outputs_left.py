"""What an erased request leaves in the tenant's own buckets: outputs that it wrote or found up to date."""

from itertools import islice

from google.api_core.exceptions import Forbidden, NotFound

from recast.files.finding import Finder
from recast.files.naming import split
from recast.ledger.marks import Listed, options_digest, source_digest, version_digest
from recast.ledger.records import Accepted, PinnedSource
from recast.messages.mirrored import MirroredRequest, mirrored_stem
from recast.messages.request import Request
from recast.messages.result import OutputsLeft
from recast.messages.storage_uri import StorageUri
from recast_gateway.core.context import Gateway

MAX_LISTED_OUTPUTS = 100
MAX_SEARCHED_OBJECTS = 10_000  # ten calls; a destination may hold millions


def output_prefix(request: Request, destination: StorageUri) -> StorageUri:
    if isinstance(request, MirroredRequest):
        return mirrored_stem(request.source_uris[0], StorageUri.parse(request.mirrors), destination)
    return destination if request.folder else destination / split(request.file_name)[0]


def outputs_left(
    gateway: Gateway, key: str, accepted: Accepted, prefix: StorageUri, interrupted: bool
) -> OutputsLeft | None:
    """An attempt that was interrupted may still be uploading, so only the prefix can name its files."""
    listing = map(Listed.of, gateway.objects.under(prefix))
    wanted = _Wanted(accepted, prefix, gateway.settings.files_bucket)
    try:
        searched = islice(listing, MAX_SEARCHED_OBJECTS)
        found = [each for each in searched if (each.owner or "").startswith(key) or each in wanted]
        at_least = any(listing)
    except (Forbidden, NotFound):  # the bucket has left the stack, which must not stop the erase
        return None
    uris = [str(StorageUri(prefix.bucket, each.name)) for each in found[:MAX_LISTED_OUTPUTS]]
    has_unlisted = interrupted or at_least or len(found) > len(uris)
    prefixes = [f"gs://{prefix.bucket}/{prefix.name}"] if has_unlisted else []
    left = OutputsLeft(count=len(found), at_least=at_least, uris=uris, prefixes=prefixes)
    return left if uris or prefixes else None


class _Wanted:
    """The outputs that a request asks for, told by their marks, since its results may be erased already."""

    def __init__(self, accepted: Accepted, prefix: StorageUri, files_bucket: str) -> None:
        self._request, self._prefix, self._files_bucket = accepted.request, prefix, files_bucket
        self._options = {options_digest(self._request, output) for output in self._request.outputs}
        self._source = source_digest(self._request, accepted.pinned, files_bucket)
        self._version = version_digest(accepted.pinned)

    def __contains__(self, listed: Listed) -> bool:
        request, mark = self._request, listed.mark
        if not (mark and mark.options in self._options):
            return False
        stem = listed.name.removesuffix(mark.ending)
        if not request.folder:
            return (stem, mark.source, mark.version) == (self._prefix.name, self._source, self._version)
        path = stem.removeprefix(self._prefix.name)
        source = PinnedSource(StorageUri.parse(request.folder) / path, None)
        is_included = Finder((), request.include or ()).includes(tuple(path.split("/")))
        return is_included and mark.source == source_digest(request, [source], self._files_bucket)
