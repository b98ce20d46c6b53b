import pytest

from streams.gazetteer import place_names


@pytest.mark.parametrize(
    ("lat", "lon", "names"),
    [
        (48.858, 2.294, ("Paris", "Île-de-France", "France")),  # the city, not its district
        (48.805, 2.12, ("Versailles", "Île-de-France", "France")),  # nor the city next door
        (38.6247, -90.185, ("St. Louis", "Missouri", "United States")),
        (37.57, 126.98, ("Seoul", "Seoul", "South Korea")),
        (66.3, 179.9, ("", "Chukotka", "Russia")),  # from across longitude 180
        (30, -40, ("", "", "")),
        (90, 0, ("", "", "")),
    ],
)
def test_names(lat, lon, names):
    assert place_names(lat, lon) == names
