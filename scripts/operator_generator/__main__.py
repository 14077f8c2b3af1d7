"""The command that the build runs. It prints the C files to compile, one a line."""

import argparse
import sys
from pathlib import Path

from .catalog import render_catalog
from .compiled import read_compiled, render_compiled
from .entry_points import render_entry_points
from .errors import TableError
from .headers import render_headers
from .manual import render_manual
from .output import update_file, update_folder
from .project import COMPILED_TABLE, TABLES, read_project
from .tables import Table, read_table
from .validation import validate


def main() -> None:
    parser = argparse.ArgumentParser(prog="operator_generator", description=__doc__)
    parser.add_argument("--project", type=Path, required=True, help="the source tree")
    parser.add_argument("--sources", type=Path, required=True, help="a folder for the C files")
    parser.add_argument("--headers", type=Path, required=True, help="the folder aclnnop")
    parser.add_argument("--manual", type=Path, required=True, help="a file for the operator list")
    options = parser.parse_args()

    project = read_project(options.project)
    try:
        tables = [read_table(path) for path in sorted(options.project.glob(f"{TABLES}/*/*.table"))]
        path = options.project / COMPILED_TABLE
        compiled = read_compiled(path)
        validate([*tables, Table(path, tuple(each.row for each in compiled), ())], project)
    except TableError as error:
        sys.exit(str(error))

    sources = {f"{t.family}/{t.path.stem}.c": render_entry_points(t, project) for t in tables}
    sources["catalog.c"] = render_catalog(tables, compiled, project)
    sources["compiled_operators.c"] = render_compiled(compiled, project)
    update_folder(options.sources, sources)
    update_folder(options.headers, render_headers(tables, project))
    update_file(options.manual, render_manual(tables, compiled, project))
    print(*(options.sources / name for name in sources), sep="\n")


if __name__ == "__main__":
    main()
