import itertools

import pytest

from streams.stores import open_store


@pytest.fixture(params=["memory", "redis", "cluster"])
def url(request):
    """Where the store under test lives; None is this process."""
    fixture = {"redis": "redis_url", "cluster": "redis_cluster_url"}.get(request.param)
    return fixture and request.getfixturevalue(fixture)


@pytest.fixture(params=["redis", "cluster"])
def shared_url(request):
    return request.getfixturevalue("redis_url" if request.param == "redis" else "redis_cluster_url")


@pytest.fixture
def opened(namespace):
    """Opens stores and closes them afterwards. With `fresh`, in a namespace of their own."""
    stores, numbers = [], itertools.count()

    def open_one(url, *, live=False, fresh=False):
        name = f"{namespace}-{next(numbers)}" if fresh else namespace
        stores.append(open_store(url, name, live=live))
        return stores[-1]

    yield open_one
    for store in stores:
        store.close()


@pytest.fixture
def store(opened, url):
    return opened(url)
