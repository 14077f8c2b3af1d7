"""Times Belay beside PyTorch and NumPy. `make bench` builds what this needs and runs it."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
BEGIN, END = "<!-- make bench: begin -->\n", "<!-- make bench: end -->\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the cases that match this")
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1, and every CPU")
    parser.add_argument("--rounds", type=int, default=9, help="the best one counts (default: 9)")
    parser.add_argument("--publish", action="store_true", help="rewrite docs/performance.md")
    return parser.parse_args()


def instruction_set(prefix: Path) -> str:
    info = subprocess.run([prefix / "bin/belay", "info"], capture_output=True, text=True).stdout
    found = re.search(r"(?i)instruction set\W+(\w+)", info)
    return found[1] if found else "unknown"


def publish(text: str) -> None:
    page = PROJECT / "docs/performance.md"
    before, rest = page.read_text().split(BEGIN)
    page.write_text(before + BEGIN + text + END + rest.split(END)[1])


def main() -> None:
    arguments = parse_arguments()
    # These would hold OpenBLAS to slower kernels, and it reads them as it loads.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    # Otherwise its threads spin for a tenth of a second after each call, on the next contestant's time.
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "20"
    sys.path.append(str(PROJECT / "tests"))
    import elementwise_cases
    import network_cases
    import report
    import sort_cases
    from measure import measure
    from workbench import Workbench

    every_case = [*elementwise_cases.cases(), *sort_cases.cases(), *network_cases.cases()]
    cases = [case for case in every_case if re.search(arguments.pattern, case.name)]
    if not cases:
        sys.exit(f"no case matches {arguments.pattern!r}")
    prefix = Path(os.environ.get("BELAY_PREFIX", PROJECT / "build/release"))
    bench = Workbench(prefix)
    results: report.Results = {}
    for threads in arguments.threads or sorted({1, len(os.sched_getaffinity(0))}):
        for case in cases:
            result = measure(bench, case, threads, arguments.rounds)
            results.setdefault(threads, []).append(result)
            print(threads, report.row(report.case_cells(result)), file=sys.stderr)

    text = report.markdown(results, instruction_set(prefix))
    print(text)
    if arguments.publish:
        publish(text)
        report.draw(results, PROJECT / "docs/performance.svg")


if __name__ == "__main__":
    main()
