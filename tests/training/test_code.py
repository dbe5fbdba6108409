"""Which edits outdate a result."""

import pytest

from lle_lightning.runs.code import changed_files, digests

FILES = {
    "__init__": "from .maths import double\n",
    "maths": "import math\nTWO = 2\ndef double(x): return TWO * x\ndef half(x): return x / 2\n",
    "tools": "def used(): return 1\ndef unused(): return 2\n",
    "deep": "def reached(): return 3\n",
    "net": (
        "import pkg.deep\nfrom pkg import double, tools\nfrom math import sin\n"
        "class Net:\n    def run(self): return sin(double(tools.used())) + pkg.deep.reached()\n"
        "class Other: ...\n"
    ),
}


@pytest.mark.parametrize(
    ("name", "before", "after", "counts"),
    [
        ("net", "return sin", "return -sin", True),
        ("net", "import sin", "import cos as sin", True),
        ("maths", "TWO = 2", "TWO = 3", True),
        ("maths", "import math", "import math\nmath.pi = 3", True),
        ("__init__", "import double", "import half as double", True),
        ("tools", "return 1", "return 0", True),
        ("deep", "return 3", "return (", True),
        ("net", "class Other: ...", "class Other:\n    size = 1", False),
        ("net", "class Net:", 'class Net:  # Why.\n    """What."""', False),
        ("maths", "x / 2", "x / 3", False),
        ("tools", "return 2", "return 0", False),
    ],
)
def test_only_an_edit_to_what_is_reached_counts(tmp_path, monkeypatch, name, before, after, counts):
    (tmp_path / "pkg").mkdir()
    for each, text in FILES.items():
        (tmp_path / "pkg" / f"{each}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    results = {"code": {"training": digests([("pkg.net", "Net")])}}
    (tmp_path / "pkg" / f"{name}.py").write_text(FILES[name].replace(before, after))
    assert changed_files(results) == [f"pkg/{name}.py".replace("/__init__", "")] * counts
