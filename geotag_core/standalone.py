"""Ranking without a store, for notebooks."""

from collections.abc import Iterable

from geotag_core import entry, rankers, search
from geotag_core.annotation import Annotation
from geotag_core.cell import Cell
from geotag_core.errors import BadSetting
from geotag_core.evidence import Evidence
from geotag_core.history import History
from geotag_core.photo import Photo
from geotag_core.ranking import Ranking
from geotag_core.results import ResultSet
from geotag_core.sphere import NOWHERE, cell_of, cells_around
from geotag_core.table_cache import TableCache
from geotag_core.tally import Tally


def rank(photo: Photo, earlier: Iterable[Photo], ranking: Ranking) -> Annotation:
    """Annotate a photo from an index that holds `earlier`, built for this one call.

    Of several events with one id the last counts. The `learned` ranker's model is a file, so it
    comes with `streams.Annotator`, which also keeps its index from one photo to the next.
    """
    if ranking.ranker == "learned" and ranking.model is None:
        raise BadSetting("the learned ranker needs its model: use streams.Annotator")
    query, place = entry.as_words(entry.pack(photo)), entry.place_of(photo)
    keys = [] if place == NOWHERE else cells_around(place, ranking.radius_m)
    cells, history, tally = {key: Cell() for key in keys}, History(), Tally()
    for arrival, other in enumerate({other.id: other for other in earlier}.values()):
        if other.id == photo.id or not other.tags:
            continue
        packed = entry.stamped(entry.pack(other), arrival, 0)
        tally.reconcile(other.id, packed)
        if cell := cells.get(cell_of(entry.place_of(other))):
            cell.add(packed)
        if photo.user and other.user == photo.user:
            history.add(packed)
    near = search.neighbours(list(cells.values()), query, ranking.radius_m, ranking.neighbour_limit)
    own = ResultSet.of(query, history.latest())
    return rankers.rank(Evidence(photo, near, own, TableCache(tally)), ranking)
