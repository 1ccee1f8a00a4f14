import pytest

from sphinxcontrib_relayviz.runner.states import content


@pytest.mark.parametrize("padding", [0, 2**20 - 4, 2**20 - 1, 2**20])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_text_has_one_hash_wherever_its_line_ends_fall(project, padding, mark):
    unix = project.write("unix", b"x" * padding + b"\n\nend")
    assert content(unix) == content(project.write("dos", mark + b"x" * padding + b"\r\n\r\nend"))
    assert content(unix) != content(project.write("other", b"x" * padding + b"\nend"))


def test_binary_files_are_hashed_as_they_are(project):
    assert content(project.write("a", b"\0\n")) != content(project.write("b", b"\0\r\n"))
