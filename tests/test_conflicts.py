import pytest

from sphinxcontrib_relayviz.conflicts import conflicts


@pytest.mark.parametrize(
    ("options", "blamed"),
    [
        ({"no-graph": True, "ir": True, "passes": "FuseOps"}, ["ir", "passes"]),
        ({"no-graph": True, "context": "share", "include-source": True, "name": "a"}, []),
        ({"no-graph": True, "ir": False, "view": "auto"}, []),
        ({"no-graph": False, "ir": True}, []),
        ({"view": "text", "costs": True, "highlight": "add"}, ["costs", "highlight"]),
        ({"view": "text", "function": "f", "focus": "add", "step": "1", "caption": "A"}, []),
        ({"view": "table", "color-by": "macs", "costs": True}, ["color-by"]),
        ({"view": "layout", "color-by": "laneid", "focus": "add"}, ["focus"]),
        ({"view": "schedule", "at": "i=1"}, ["at"]),
        ({"at": "i=1"}, []),
        ({"start-at": "a", "start-after": "b", "end-at": "c"}, ["start-after"]),
    ],
)
def test_an_option_with_no_effect_is_named(options, blamed):
    assert [each.option for each in conflicts(options)] == blamed


def test_a_default_of_the_project_is_not_to_blame():
    assert not conflicts({"ir": True, "no-graph": True}, written=["no-graph"])
    assert conflicts({"view": "text", "costs": True}, written=["costs"])
