"""What import-linter cannot hold of the layout."""

import ast
from collections import defaultdict

from support.machine import CHECKOUT

SOURCE = CHECKOUT / "src" / "polyroute"


def test_the_top_folder_has_few_modules_beside_its_packages():
    assert len(list(SOURCE.glob("*.py"))) <= 8


def test_one_public_type_name_means_one_thing():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            names = [node.name] if isinstance(node, ast.ClassDef) else []
            names += [each.id for each in getattr(node, "targets", ()) if isinstance(each, ast.Name)]
            for name in (name for name in names if name[0].isupper() and not name.isupper()):
                homes[name].append(str(path.relative_to(SOURCE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
