import pytest
from hypothesis import given
from hypothesis import strategies as st

from focuscrawl.extract.geo.boxes import overlaps, read_box, stated_box


@pytest.mark.parametrize(
    "text", ["-10,35.5,30,60", "[-10, 35.5, 30, 60]", "−10，35.5，３０，60", "-10 35.5 30 60"]
)
def test_a_box_as_people_type_it(text):
    assert read_box(text) == (-10, 35.5, 30, 60)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1,2,3", "four numbers"),
        ("1,,2,3,4", "four numbers"),
        ("18,73,54,135", "latitudes"),
        ("nan,0,1,1", "longitudes"),
        ("0,5,1,4", "south edge"),
    ],
)
def test_a_wrong_box_says_why(text, problem):
    with pytest.raises(ValueError, match=problem):
        read_box(text)


@pytest.mark.parametrize(
    ("stated", "meant"),
    [
        ((0, -90, 360, 90), (-180, -90, 180, 90)),
        ((-180.25, -90.25, 180.25, 90.25), (-180, -90, 180, 90)),
        ((170, 0, 190.5, 1), (170, 0, -169.5, 1)),
        ((400_000, 10, 500_000, 20), None),
        ((0, 0, -1, -1), None),  # how GeoServer says "empty"
        ((0, 0, float("nan"), 1), None),
    ],
)
def test_boxes_as_servers_state_them(stated, meant):
    assert stated_box(stated) == meant


LONGITUDE = st.integers(-18, 18).map(lambda step: step * 10)
LATITUDES = st.lists(st.integers(-3, 3), min_size=2, max_size=2).map(sorted)
BOXES = st.builds(lambda w, e, ys: (w, ys[0], e, ys[1]), LONGITUDE, LONGITUDE, LATITUDES)


def points(box):
    west, south, east, north = box
    eastwards = range(west, east + (361 if west > east else 1), 10)
    return {(x % 360, y) for x in eastwards for y in range(south, north + 1)}


@given(BOXES, BOXES)
def test_boxes_overlap_when_they_share_a_point_also_across_the_antimeridian(one, other):
    assert overlaps(one, other) == bool(points(one) & points(other))
