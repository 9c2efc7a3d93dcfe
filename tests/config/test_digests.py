import pytest

from bnsumd import manage
from bnsumd.config import Config, load_config
from bnsumd.config.reader import make_source
from bnsumd.errors import UsageError
from bnsumd.sources.survey import Finding
from bnsumd.store import digests
from bnsumd.store.home import Home

SOURCE = '[[source]]\nname = "A"\ndevice = "a"\n'


@pytest.mark.parametrize(
    "first",
    [
        "# mine\n[Digest] # [the first]\nminutes = 9\n",
        "# mine\ndigest = {minutes = 9}\n",
        "# mine\ndigest.minutes = 9\n",
        "# mine\ndigests = [{minutes = 9}]\n",
        "# mine\r\n[[digest]]\r\nminutes = 9\r\n",
        "# mine\n",
    ],
)
def test_a_digest_is_added_changed_and_removed_however_the_first_is_written(tmp_path, first):
    (path := tmp_path / "config.toml").write_text(first + SOURCE)
    before = load_config(path)
    manage.add_digest(path, {"name": "Sam"}, ["a"])
    manage.set_digest(path, {"minutes": "3"}, digest="sam")
    own, sam = load_config(path).digests
    assert (own, sam.title, sam.minutes, sam.sources) == (before.digest, "Sam", 3, ("A",))
    manage.remove_digest(path, "Sam")
    assert load_config(path) == before and "# mine" in path.read_text()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[digest]]\n[[digest]]\n", '2 digests are named "main"'),
        ('[digest]\n[[digest]]\nname = "Sam"\n', "the first one too"),
        ('[[digest]]\n[[digest]]\nname = "Sam"\ntitle = "my news"\n', "its own title"),
        ('[[digest]]\n[[digest]]\nname = "Sam"\nminutes = "x"\n', 'digest "Sam" minutes'),
        ('[digest]\nsources = "B"\n', 'no source is named "B"'),
        ('[digest]\nwithout = "B"\n', 'without: no source is named "B"'),
        ('[digest]\nsources = "A"\nwithout = "A"\n', "keep one of them"),
        ('[digest]\nname = ""\n', "name: must not be empty"),
    ],
)
def test_a_slip_is_named(tmp_path, text, said):
    (path := tmp_path / "config.toml").write_text(text + SOURCE)
    with pytest.raises(UsageError, match=said):
        load_config(path)


def taken(path):
    config = load_config(path)
    return [[source.name for source in config.narrowed(digest).sources] for digest in config.digests]


def test_a_source_that_one_listener_adds_reaches_no_other_but_one_added_by_hand_reaches_all(tmp_path):
    (path := tmp_path / "config.toml").write_text('[[digest]]\n[[digest]]\nname = "Sam"\n' + SOURCE)
    table = {"name": "B", "device": "b"}
    manage.add(path, [Finding(make_source(table), "", "", table=table)], "Sam")
    assert taken(path) == [["A"], ["A", "B"]]
    path.write_text(path.read_text() + '[[source]]\nname = "By hand"\ndevice = "c"\n')
    manage.set_source(path, "B", {"name": "Sport"})
    assert taken(path) == [["A", "By hand"], ["A", "Sport", "By hand"]]
    manage.follow(path, None, "sport", True)
    manage.follow(path, "Sam", "a", False)
    assert taken(path) == [["A", "Sport", "By hand"], ["Sport", "By hand"]]
    manage.remove(path, "A")
    assert "without" not in path.read_text()


def test_an_edit_by_hand_keeps_an_address_and_hands_none_to_a_stranger(tmp_path):
    def tokens(*tables):
        return [record.token for record in digests.enrol(db, Config(digest=tables)).values()]

    with Home(tmp_path).open() as db:
        (first,) = tokens({})
        same, sam = tokens({"name": "Alex"}, {"name": "Sam", "title": "Sport"})
        assert same == first != sam
        assert tokens({"name": "Samuel", "title": "Sport"}, {"name": "Alex"}) == [sam, first]
        assert sam not in tokens({"name": "Alex"}, {"name": "Kim"})
        assert tokens({"name": "Alex"}, {"name": "Samuel"}) == [first, sam]
