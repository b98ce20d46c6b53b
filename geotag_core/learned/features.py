"""Chooses a photo's candidate tags, and describes each in numbers that never say which tag it is."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from geotag_core import rows
from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.contexts import KINDS, TOWN, surroundings
from geotag_core.entry import TAG_COUNT, TAKEN_MS, USER, X
from geotag_core.evidence import Evidence
from geotag_core.learned import kernels, spelling
from geotag_core.learned.kernels import OTHERS, OWN, VIEWS, Singles
from geotag_core.learned.tally import (
    OTHER_USERS,
    OWN_DAYS,
    TALLIES,
    Pool,
    pool,
    tally,
    unlikeness,
)
from geotag_core.rows import SLOTS_AT, TOP_AT, TOP_COUNT, USERS, count_in
from geotag_core.tags import Tag, make_tag

Gazetteer = Callable[[float, float], tuple[str, str, str]]

CANDIDATES = 100
_TYPED_ROWS = 6
_THIN_USERS = 20
_YEAR_S = 31_556_952
_YEARS_BACK = 8
_TYPED = len(KINDS)  # the kind of a typed tag's row
_TINY = 1e-10

_TALLIED = [
    *(f"own-photos/{view}" for view in OWN),
    *(f"own-days/{view}" for view in OWN),
    *(f"others/{view}" for view in OTHERS),
]
_PAIRED = ("mean", "best", "best-shared", "worst", "reverse", "users", "any")
_STATS = ("users", "photos", "idf", "spread", "local", "regional")
_PLACES = ("town", "region", "country")
TAG_FEATURES = (
    *(f"{name}/share" for name in _TALLIED),
    *(f"{name}/votes" for name in _TALLIED[OWN_DAYS:]),
    *(f"{kind}/{what}" for what in ("share", "votes") for kind in KINDS),
    *(f"pairs/{name}" for name in _PAIRED),
    *(f"tag/{name}" for name in _STATS),
    *(f"spelling/{name}" for name in spelling.NAMES),
    *(f"gazetteer/{name}" for name in _PLACES),
    "year",
)
_HABITS = ("repeats", "local-tags", "tags-a-photo", "last-tags", "local-tags-a-user")
PHOTO_FEATURES = (
    *(f"{name}/total" for name in _TALLIED),
    *(f"{kind}/total" for kind in KINDS),
    *(f"habit/{name}" for name in _HABITS),
    *(f"typed/{name}" for name in ("own", "local", "most-users", "least-users")),
    *("habit/years", "typed/count", "typed/any", "placed", "timed", "upload-delay"),
    *("user", "thin", "index"),
)
_VOTES_AT = TALLIES
_CONTEXTS_AT = TAG_FEATURES.index("district/share")
_PAIRS_AT = TAG_FEATURES.index("pairs/mean")
_STATS_AT = TAG_FEATURES.index("tag/users")
_SPELLING_AT = TAG_FEATURES.index("spelling/length")
_PLACES_AT = TAG_FEATURES.index("gazetteer/town")
_KINDS = len(KINDS)

# Added to a total, so that one faint vote is not a share of 1. The uploader's own photos get next
# to none, since even a distant one of theirs says which tag is the likelier.
_PRIOR = np.repeat(np.array([_TINY, _TINY, 0.3], np.float32), VIEWS)
# The first, rough ordering, which only decides what the model gets to see.
_ROUGH = np.repeat(np.array([0.03, 0.03, 0.1], np.float32), VIEWS)
_ROUGH_ROWS = np.array([0.4, 0.4, 0.3, 0.4, 0.2, 0.6])


class Candidates(NamedTuple):
    """The tags worth scoring, roughly best first."""

    codes: Ints
    tag_features: Singles
    photo_features: Singles
    words: Ints
    sources: Ints
    """For each tag, where in `words` an entry that carries it starts, or -1."""
    places: dict[int, Tag]
    """The gazetteer's names, by code."""


def describe(
    evidence: Evidence,
    gazetteer: Gazetteer | None,
    limit: int = CANDIDATES,
    stop: tuple[int, ...] = (),
) -> Candidates:
    """At most `limit` candidates, plus the place names and matched photos' tags. None is in `stop`."""
    photo, query, tables = evidence.photo, evidence.query, evidence.tables
    typed = [tag.code for tag in photo.tags]
    wanted = surroundings(*query[X : TAKEN_MS + 1].tolist())
    wanted += [(code, _TYPED, 1.0) for code in typed[:_TYPED_ROWS]]
    keys, kinds, row_weights = zip(*wanted, strict=True) if wanted else ((), (), ())
    read = tables.rows(keys)
    heads = np.array([row[:SLOTS_AT] for row in read], np.int64).reshape(-1, SLOTS_AT)
    kind_of, weight_of = np.array(kinds, np.int64), np.array(row_weights, np.float64)
    row_users, partners, partner_shares = _partners(heads, kind_of, weight_of, _ROUGH_ROWS)

    thin = row_users.item(TOWN) < _THIN_USERS
    places = [make_tag("")] * len(_PLACES)
    if thin and gazetteer and photo.lat is not None and photo.lon is not None:
        places = list(map(make_tag, gazetteer(photo.lat, photo.lon)))
    year = 0 if photo.taken is None else 1970 + int(photo.taken // _YEAR_S)
    named = [*(tag.code for tag in places), *_year_codes(year)]
    seen = evidence.matches.votes.codes.tolist() if evidence.matches else []
    barred = [*typed, *(tag.code for tag in photo.exclude), *stop, *evidence.withheld, _NO_TAG]
    added = np.concatenate([np.array([*barred, *named, *seen], np.int64), partners])

    words, pooled, sums = _tallies(evidence, added, len(typed))
    totals = sums[-1]
    named_at = len(barred)
    seen_at, partners_at = named_at + len(named), len(added) - len(partners)
    rough = (sums[:-1] @ (_ROUGH / (totals + _PRIOR))).astype(np.float64)
    rough += np.bincount(pooled.extra[partners_at:], partner_shares, len(rough))
    years = pooled.extra[named_at + len(_PLACES) : seen_at]
    if year and rough.any():
        rough[years[0]] += 0.2
    rough[pooled.extra[named_at : named_at + len(_PLACES)]] += 10
    if seen:
        rough[pooled.extra[seen_at:partners_at]] += 10
    rough[pooled.extra[:named_at]] = 0
    chosen = _best(rough, pooled.codes, limit + len(seen))

    codes, sources = pooled.codes[chosen], pooled.source[chosen]
    counts = np.empty((len(read), len(codes)))
    for row, into in zip(read, counts, strict=True):
        _look_up(row, codes, into)
    photos = tables.photos()
    letters = spelling.spelling(
        query, query.view(np.uint8), words, words.view(np.uint8), codes, sources, year
    )
    tag_features = _tag_features(
        *(sums, _PRIOR, chosen, pooled.extra[named_at:seen_at], letters),
        *(counts, heads, kind_of, weight_of, row_users),
        *tables.stats(codes),
        photos,
    )
    logged = tag_features[:, _VOTES_AT:_CONTEXTS_AT]
    np.log(logged, out=logged)

    last_tags = (
        evidence.history.words.item(evidence.history.starts.item(0) + TAG_COUNT)
        if evidence.history
        else 0
    )
    measured = _photo_features(
        sums, row_users, heads, kind_of, pooled.extra[: len(typed)], years, last_tags
    )
    delay_s = 0.0 if photo.taken is None or photo.uploaded is None else photo.uploaded - photo.taken
    measured[-8:] = (
        math.log1p(min(len(typed), 40)),
        bool(typed),
        photo.lat is not None,
        photo.taken is not None,
        math.log1p(min(abs(delay_s), 1e8)) / 8,
        photo.user is not None,
        thin,
        math.log1p(photos) / 4,
    )
    named_places = {tag.code: tag for tag in places if tag.key}
    return Candidates(codes, tag_features, measured, words, sources, named_places)


_NO_TAG = make_tag("").code


@lru_cache(maxsize=256)
def _year_codes(year: int) -> tuple[int, ...]:
    """The tags that are just a year: this one, then those before it."""
    return tuple(make_tag(str(year - back) if year else "").code for back in range(_YEARS_BACK))


def _tallies(evidence: Evidence, added: Ints, typed: int) -> tuple[Ints, Pool, Singles]:
    """The history and the neighbours end to end, and their tallies. `added` has the typed first."""
    history, near, query = evidence.history, evidence.neighbours, evidence.query
    words = np.concatenate([history.words, near.words])
    starts = np.concatenate([history.starts, near.starts + len(history.words)])
    distance_m = np.concatenate([history.distance_m, near.distance_m])
    gap_s = np.concatenate([history.gap_s, near.gap_s])
    pooled = Pool(*pool(words, starts, query.item(USER), added))
    bundle_of, is_own, voter, first_tag, tags, codes, _, extra = pooled
    unlike = unlikeness(is_own, first_tag, tags, len(codes), extra[:typed])
    penalties = kernels.penalties(
        query, words, starts, distance_m, gap_s, bundle_of, is_own, unlike
    )
    weights = kernels.weights(penalties)
    return words, pooled, tally(weights, bundle_of, is_own, voter, first_tag, tags, len(codes))


def _best(rough: Floats, codes: Ints, limit: int) -> Ints:
    """The places of the highest positive scores, in order, with ties settled by code."""
    floor = np.partition(rough, -limit)[-limit] if len(rough) > limit else 0
    kept = np.flatnonzero(rough >= max(floor, 1e-30))
    return kept[np.lexsort((codes[kept], -rough[kept]))[:limit]]


@compiled
def _partners(
    heads: Ints, kind_of: Ints, weight_of: Floats, rough: Floats
) -> tuple[Floats, Ints, Floats]:
    """The users in each kind of row, and each row's best partners with their rough scores."""
    users = np.zeros(_TYPED + 1, np.float64)
    for row in range(len(heads)):
        users[kind_of[row]] += weight_of[row] * heads[row, USERS]
    codes = np.empty(len(heads) * rows.TOP, np.int64)
    shares = np.empty(len(heads) * rows.TOP, np.float64)
    count = 0
    for row in range(len(heads)):
        kind = kind_of[row]
        total = heads[row, USERS] if kind == _TYPED else users[kind]
        for at in range(TOP_AT, TOP_AT + 2 * heads[row, TOP_COUNT], 2):
            codes[count] = heads[row, at]
            shares[count] = rough[kind] * weight_of[row] * heads[row, at + 1] / (total + 3)
            count += 1
    return users, codes[:count], shares[:count]


@compiled
def _look_up(row: Ints, codes: Ints, counts: Floats) -> None:
    if row[TOP_COUNT]:
        for i in range(len(codes)):
            counts[i] = count_in(row, codes[i])
    else:
        for i in range(len(codes)):
            counts[i] = 0


@compiled
def _tag_features(
    sums: Singles,
    prior: Singles,
    chosen: Ints,
    named: Ints,
    letters: Singles,
    counts: Floats,
    heads: Ints,
    kind_of: Ints,
    weight_of: Floats,
    row_users: Floats,
    df: Ints,
    users: Ints,
    spread_m: Floats,
    photos: int,
) -> Singles:
    """A row of `TAG_FEATURES` for each chosen tag. The caller takes the log of the votes."""
    table = np.zeros((len(chosen), _PLACES_AT + 4), np.float32)
    for i in range(len(chosen)):
        tag, out = chosen[i], table[i]
        for column in range(TALLIES):
            out[column] = np.sqrt(sums[tag, column] / (sums[-1, column] + prior[column]))
        for column in range(2 * VIEWS):
            out[_VOTES_AT + column] = 1 + 2 * sums[tag, OWN_DAYS + column]

        paired, mean, best, shared, worst, reverse, together, some = (
            0,
            0.0,
            0.0,
            0.0,
            1.0,
            0.0,
            0.0,
            0,
        )
        for row in range(len(heads)):
            count, given = counts[row, i], heads[row, USERS]
            if kind_of[row] != _TYPED:
                out[_CONTEXTS_AT + kind_of[row]] += weight_of[row] * count
            elif given:
                share = count / (given + 1)
                paired, mean, together, some = (
                    paired + 1,
                    mean + share,
                    together + count,
                    some + (count > 0),
                )
                best, worst = max(best, share), min(worst, share)
                shared, reverse = (
                    max(shared, (count - 1) / given),
                    max(reverse, count / (users[i] + 1)),
                )
        if paired:
            for column, value in enumerate((mean / paired, best, shared, worst, reverse)):
                out[_PAIRS_AT + column] = np.sqrt(value)
            out[_PAIRS_AT + 5], out[_PAIRS_AT + 6] = np.log(1 + together) / 2, some / paired

        out[_STATS_AT] = np.log(1.0 + users[i]) / 2
        out[_STATS_AT + 1] = np.log((1 + df[i]) / (1 + users[i])) / 2
        out[_STATS_AT + 2] = np.log((1 + photos) / (1 + df[i])) / 4
        out[_STATS_AT + 3] = np.log(1 + spread_m[i] / 50) / 4
        out[_STATS_AT + 4] = np.sqrt(min(1, sums[tag, OTHER_USERS] / (users[i] + 1)))
        out[_STATS_AT + 5] = np.sqrt(min(1, out[_CONTEXTS_AT + TOWN] / (users[i] + 1)))
        for kind in range(_KINDS):
            count = out[_CONTEXTS_AT + kind]
            out[_CONTEXTS_AT + kind] = np.sqrt(count / (row_users[kind] + 1))
            out[_CONTEXTS_AT + _KINDS + kind] = np.log(1 + count) / 2 if count else 0
        for column in range(letters.shape[1]):
            out[_SPELLING_AT + column] = letters[i, column]
        for place in range(len(named)):
            if named[place] == tag:
                if place < 4:
                    out[_PLACES_AT + place] = 1
                if place >= 3:
                    out[
                        _SPELLING_AT + (spelling.THIS_YEAR if place == 3 else spelling.OTHER_YEAR)
                    ] = 1
    return table


@compiled
def _photo_features(
    sums: Singles,
    row_users: Floats,
    heads: Ints,
    kind_of: Ints,
    typed: Ints,
    years: Ints,
    last_tags: int,
) -> Singles:
    """`PHOTO_FEATURES`, but for the last eight."""
    out = np.zeros(TALLIES + _KINDS + 18, np.float32)
    totals = sums[-1]
    for column in range(TALLIES):
        if column < OWN_DAYS:
            out[column] = np.log(1 + totals[column] / _TINY) / 12
        else:
            out[column] = np.log(1 + 2 * totals[column]) / 2
    for kind in range(_KINDS):
        out[TALLIES + kind] = np.log(1 + row_users[kind]) / 3
    photos, days, people = max(totals[0], 1), max(totals[OWN_DAYS], 1), totals[OTHER_USERS] + 1
    used = repeated = taken_up = tags = local_tags = 0.0
    usual = 0.01
    for tag in range(len(sums) - 1):
        on_days, local = sums[tag, OWN_DAYS], sums[tag, OTHER_USERS] / people
        used, repeated = used + on_days, repeated + max(on_days - 1, 0)
        taken_up, usual = taken_up + on_days / days * local, usual + local * local
        tags, local_tags = tags + sums[tag, 0], local_tags + local
    at = TALLIES + _KINDS
    out[at] = repeated / (used * (days - 1) / days + 1)
    out[at + 1] = np.log(1 + taken_up / usual)
    out[at + 2] = np.log(1 + tags / photos) / 2
    out[at + 3] = np.log(1.0 + last_tags) / 2
    out[at + 4] = np.log(1 + local_tags) / 2
    for tag in typed:
        out[at + 5] += np.sqrt(sums[tag, 0] / photos) / len(typed)
        out[at + 6] += np.sqrt(sums[tag, OTHER_USERS] / people) / len(typed)
    most, least = 0, 1 << 60
    for row in range(len(heads)):
        if kind_of[row] == _TYPED:
            most, least = max(most, heads[row, USERS]), min(least, heads[row, USERS])
    out[at + 7], out[at + 8] = np.log(1.0 + most) / 3, np.log(1.0 + min(least, most)) / 3
    for tag in years:
        out[at + 9] = min(1, out[at + 9] + sums[tag, OWN_DAYS] / days)
    return out
