import pytest

from textveil.errors import TextveilError
from textveil.plumbing.small_files import parse_toml


def test_an_invisible_space_is_named_as_the_cause_and_is_fine_in_a_string():
    assert parse_toml('format = 1\na = "b\xa0c"', "a.toml", "study file", 1)["a"] == "b\xa0c"
    with pytest.raises(TextveilError, match="no-break spaces"):
        parse_toml("format =\xa01", "a.toml", "study file", 1)
