"""The last step of every ranker: drop what may not be offered, normalise, order and cut."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from geotag_core.annotation import Suggestion
from geotag_core.arrays import Floats, Ints, compiled
from geotag_core.entry import USER
from geotag_core.evidence import Evidence, Scored
from geotag_core.rankers.published import min_max
from geotag_core.ranking import Ranking
from geotag_core.tags import Tag, make_tag, tag_key


def allowed(
    codes: Ints, evidence: Evidence, ranking: Ranking, place_names: tuple[int, ...] = ()
) -> NDArray[np.bool_]:
    """Which tags may be offered for this photo."""
    photo = evidence.photo
    barred = [*(tag.code for tag in photo.tags + photo.exclude), *evidence.withheld]
    mask = _absent(codes, np.array(sorted(barred), np.int64))
    if ranking.stop_tags:
        mask &= _absent(codes, _stop_codes(ranking.stop_tags))
    if ranking.min_users:
        rare = np.flatnonzero(evidence.tables.stats(codes).users < ranking.min_users)
        results = evidence.neighbours
        mine = results.take(np.flatnonzero(results.column(USER) == evidence.query[USER]))
        own = {*evidence.history.votes.codes.tolist(), *mine.votes.codes.tolist(), *place_names}
        # The uploader is among a tag's users only if it is their own, so the rest are others.
        used = evidence.tables.used_by(evidence.query.item(USER))
        mask[rare] &= np.array([c in own or c in used for c in codes[rare].tolist()], np.bool_)
    return mask


def suggestions(
    scored: Scored, evidence: Evidence, ranking: Ranking, prefix: str = ""
) -> tuple[Suggestion, ...]:
    mask = allowed(scored.codes, evidence, ranking, scored.place_names)
    kept = np.flatnonzero(mask & ~np.isnan(scored.scores))
    if not len(kept):
        return ()
    order_by, shown = _normalised(scored.scores[kept], scored.scale)
    if ranking.min_score:
        high = shown.round(6) >= ranking.min_score
        kept, order_by, shown = kept[high], order_by[high], shown[high]
    start = tag_key(prefix) if prefix else ""
    ranked = _in_order(scored, kept, order_by, ranking.top)
    best = islice((pair for pair in ranked if pair[0].key.startswith(start)), ranking.top)
    return tuple(
        Suggestion(
            tag.label,
            tag.key,
            round(shown.item(at), 6),
            scored.reasons(kept.item(at)) if ranking.explain else None,
        )
        for tag, at in best
    )


def _normalised(scores: Floats, scale: str) -> tuple[Floats, Floats]:
    """The values to order by, and the values to show."""
    if scale == "probability":
        return scores, scores
    if scale == "log":
        peak = scores.max()
        shown = min_max(np.exp(scores - peak)) if peak > -np.inf else np.ones(len(scores))
        return scores.round(12), shown
    shown = min_max(scores)
    return shown.round(12), shown  # rounded, so that sums equal on paper tie


def _in_order(scored: Scored, kept: Ints, order_by: Floats, top: int) -> Iterator[tuple[Tag, int]]:
    """Tags and their places in `kept`: by score, then support, then key.

    Sorting and spelling are put off, since a reader usually stops after `top` of thousands.
    """
    leading = order_by >= (np.partition(order_by, -top)[-top] if len(kept) > top else -np.inf)
    for part in (leading, ~leading):
        places = np.flatnonzero(part)
        indexes = kept[places]
        keys = zip((-order_by[places]).tolist(), (-scored.support[indexes]).tolist(), strict=True)
        rows = sorted(zip(keys, indexes.tolist(), places.tolist(), strict=True))
        for _, tied in groupby(rows, lambda row: row[0]):
            tags = [(make_tag(scored.label(index)), at) for _, index, at in tied]
            tags.sort(key=lambda pair: pair[0].key)
            yield from (pair for pair in tags if pair[0].key)


@lru_cache(maxsize=8)
def _stop_codes(stop_tags: tuple[str, ...]) -> Ints:
    return np.array(sorted(make_tag(text).code for text in stop_tags), np.int64)


@compiled
def _absent(codes: Ints, ordered: Ints) -> NDArray[np.bool_]:
    mask = np.empty(len(codes), np.bool_)
    for i, code in enumerate(codes):
        low, size = 0, len(ordered)
        while size > 1:
            half = size >> 1
            low += half * (ordered[low + half] <= code)
            size -= half
        mask[i] = size == 0 or ordered[low] != code
    return mask
