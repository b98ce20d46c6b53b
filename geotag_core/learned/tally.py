"""Adds up the weights of the photos that carry each tag, with one vote for each voter.

A voter is another user, or one upload day of the uploader's. People tag in bulk, so a voter's
photos with the same tags are first merged into a bundle, which is then counted once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.entry import HEADER, ID, TAG_COUNT, UPLOADED_MS, USER
from geotag_core.learned.kernels import VIEWS, Singles

# The three tallies of a tag, each with a column for every view.
OWN_PHOTOS, OWN_DAYS, OTHER_USERS = 0, VIEWS, 2 * VIEWS
TALLIES = 3 * VIEWS

_DAY_MS = 86_400_000
_MIX = 0x5851F42D4C957F2D
_NOT_ALIKE = 1e12


class Pool(NamedTuple):
    """The uploader's history and the neighbours as bundles, and every tag in play."""

    bundle_of: Ints
    """For each photo its bundle, or -1 for a neighbour that is in the history too."""
    is_own: NDArray[np.bool_]
    voter: Ints
    """For each bundle. A voter's bundles are adjacent."""
    first_tag: Ints
    """Bundle b's tags are `tags[first_tag[b] : first_tag[b + 1]]`, as indexes into `codes`."""
    tags: Ints
    codes: Ints
    source: Ints
    """For each tag, where an entry that carries it starts, the uploader's if there is one, or -1."""
    extra: Ints
    """The index into `codes` of each code that was added."""


@compiled
def _numbered(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's number, counted in order of first appearance, and where each first appears."""
    mask = 15
    while mask < len(keys) + (len(keys) >> 1):
        mask = 2 * mask + 1
    slots = np.zeros(mask + 1, np.int32)  # open addressing; a slot holds a first place plus one
    numbers, firsts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    count = 0
    for i in range(len(keys)):
        slot = (keys[i] >> 20) & mask
        while slots[slot] and keys[slots[slot] - 1] != keys[i]:
            slot = (slot + 1) & mask
        if slots[slot]:
            numbers[i] = numbers[slots[slot] - 1]
        else:
            slots[slot], numbers[i], firsts[count] = i + 1, count, i
            count += 1
    return numbers, firsts[:count]


@compiled
def pool(
    words: Ints, starts: Ints, user: int, added: Ints
) -> tuple[Ints, NDArray[np.bool_], Ints, Ints, Ints, Ints, Ints, Ints]:
    """The fields of a `Pool`. `starts` has the history first."""
    photos = len(starts)
    ids, voters = np.empty(photos, np.int64), np.empty(photos, np.int64)
    contents = np.empty(photos, np.int64)
    for i in range(photos):
        at = starts[i]
        ids[i], content = words[at + ID], words[at + USER]
        if content == user:
            content += words[at + UPLOADED_MS] // _DAY_MS * _MIX
        voters[i] = content
        for word in range(at + HEADER, at + HEADER + words[at + TAG_COUNT]):
            content += words[word]
        contents[i] = content
    photo_of, first_copy = _numbered(ids)
    voter_of, first_vote = _numbered(voters)
    bundle_of, first_photo = _numbered(contents)

    # A counting sort puts each voter's bundles together.
    bundles = len(first_photo)
    ends = np.zeros(len(first_vote) + 1, np.int64)
    for i in first_photo:
        ends[voter_of[i] + 1] += 1
    for i in range(len(first_vote)):
        ends[i + 1] += ends[i]
    place, leader = np.empty(bundles, np.int64), np.empty(bundles, np.int64)
    votes = 0
    for bundle in range(bundles):
        i = first_photo[bundle]
        place[bundle] = ends[voter_of[i]]
        ends[voter_of[i]] += 1
        leader[place[bundle]] = i
        votes += words[starts[i] + TAG_COUNT]
    for i in range(photos):
        bundle_of[i] = place[bundle_of[i]] if first_copy[photo_of[i]] == i else -1

    is_own, voter = np.empty(bundles, np.bool_), np.empty(bundles, np.int64)
    first_tag = np.zeros(bundles + 1, np.int64)
    keys, entries = np.empty(votes + len(added), np.int64), np.empty(votes + len(added), np.int64)
    for bundle in range(bundles):
        at, vote = starts[leader[bundle]], first_tag[bundle]
        is_own[bundle], voter[bundle] = words[at + USER] == user, voter_of[leader[bundle]]
        first_tag[bundle + 1] = vote + words[at + TAG_COUNT]
        for i in range(words[at + TAG_COUNT]):
            keys[vote + i], entries[vote + i] = words[at + HEADER + i], at
    for i in range(len(added)):
        keys[votes + i], entries[votes + i] = added[i], -1
    tags, firsts = _numbered(keys)
    codes, source = np.empty(len(firsts), np.int64), np.empty(len(firsts), np.int64)
    for i in range(len(firsts)):
        codes[i], source[i] = keys[firsts[i]], entries[firsts[i]]
    return bundle_of, is_own, voter, first_tag, tags[:votes], codes, source, tags[votes:]


@compiled
def unlikeness(
    is_own: NDArray[np.bool_], first_tag: Ints, tags: Ints, distinct: int, typed: Ints
) -> Floats:
    """For each bundle, how unlike it is to the typed tags and to the uploader's earlier tags.

    Sharing a tag that is rare here says more than sharing one that everybody uses.
    """
    carried, marks = np.zeros(distinct, np.int64), np.zeros((distinct, 2), np.float64)
    for bundle in range(len(is_own)):
        for vote in range(first_tag[bundle], first_tag[bundle + 1]):
            carried[tags[vote]] += 1
            if is_own[bundle]:
                marks[tags[vote], 1] = 1
    for tag in range(distinct):
        if marks[tag, 1]:
            marks[tag, 1] = 1 / np.sqrt(carried[tag])
    all_typed = 0.0
    for tag in typed:
        marks[tag, 0] = np.log(1 + (len(is_own) + 1) / (carried[tag] + 1))
        all_typed += marks[tag, 0]
    unlike = np.empty((len(is_own), 2), np.float64)
    for bundle in range(len(is_own)):
        with_typed = with_habits = 0.0
        for vote in range(first_tag[bundle], first_tag[bundle + 1]):
            with_typed += marks[tags[vote], 0]
            with_habits += marks[tags[vote], 1]
        size = first_tag[bundle + 1] - first_tag[bundle]
        unlike[bundle, 0] = (all_typed / with_typed) ** 2 - 1 if with_typed else _NOT_ALIKE
        unlike[bundle, 1] = 0.1 * size / with_habits**2 if with_habits else _NOT_ALIKE
    return unlike


@compiled
def tally(
    weights: Singles,
    bundle_of: Ints,
    is_own: NDArray[np.bool_],
    voter: Ints,
    first_tag: Ints,
    tags: Ints,
    distinct: int,
) -> Singles:
    """One row a tag, and a last row for a tag that every photo would carry."""
    summed = np.zeros((len(voter), VIEWS), np.float32)
    best = np.zeros((len(voter), VIEWS), np.float32)
    for photo in range(len(bundle_of)):
        bundle = bundle_of[photo]
        if bundle >= 0:
            for view in range(VIEWS):
                summed[bundle, view] += weights[photo, view]
                best[bundle, view] = max(best[bundle, view], weights[photo, view])

    sums = np.zeros((distinct + 1, TALLIES), np.float32)
    voted = np.empty((distinct + 1, VIEWS), np.float32)  # by the tag's latest voter, so far
    latest = np.zeros(distinct + 1, np.int64)
    for bundle in range(len(voter)):
        capped = np.uint64(OWN_DAYS if is_own[bundle] else OTHER_USERS)
        end = first_tag[bundle + 1]
        for vote in range(first_tag[bundle], end + 1):
            tag = tags[vote] if vote < end else distinct
            if latest[tag] != voter[bundle] + 1:
                latest[tag] = voter[bundle] + 1
                for view in range(VIEWS):
                    voted[tag, view] = 0
            for view in range(VIEWS):
                most = max(best[bundle, view], voted[tag, view])
                sums[tag, capped + np.uint64(view)] += most - voted[tag, view]
                voted[tag, view] = most
            if is_own[bundle]:
                for view in range(VIEWS):
                    sums[tag, view] += summed[bundle, view]
    return sums
