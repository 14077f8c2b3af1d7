"""Times Belay beside PyTorch and NumPy. `make bench` builds what this needs and runs it."""

import argparse
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the cases that match this")
    parser.add_argument("--threads", type=int, nargs="+", help="default: 1, and every CPU")
    parser.add_argument("--rounds", type=int, default=9, help="the best one counts (default: 9)")
    parser.add_argument("--publish", action="store_true", help="rewrite the tables in docs/")
    arguments = parser.parse_args()
    if arguments.publish and arguments.pattern not in ("", "llama", "CFAR", "OpenMP"):
        parser.error("--publish replaces whole tables, so give no pattern, llama, CFAR or OpenMP")
    return arguments


def instruction_set(prefix: Path) -> str:
    info = subprocess.run([prefix / "bin/belay", "info"], capture_output=True, text=True).stdout
    found = re.search(r"(?i)instruction set\W+(\w+)", info)
    return found[1] if found else "unknown"


def show(section: str, text: str, publish: bool, name: str = "performance.md") -> None:
    print(text)
    if publish:
        page = PROJECT / "docs" / name
        begin, end = f"<!-- {section}: begin -->\n", f"<!-- {section}: end -->\n"
        before, rest = page.read_text().split(begin)
        page.write_text(before + begin + text + end + rest.split(end)[1])


def time_operators(prefix: Path, threads: list[int], arguments: argparse.Namespace) -> bool:
    """Returns whether any case matched."""
    import elementwise_cases
    import network_cases
    import report
    import sort_cases
    from measure import measure
    from workbench import Workbench

    every_case = [*elementwise_cases.cases(), *sort_cases.cases(), *network_cases.cases()]
    cases = [case for case in every_case if re.search(arguments.pattern, case.name)]
    if not cases:
        return False
    bench = Workbench(prefix)
    results: report.Results = {count: [] for count in threads}
    for count, case in itertools.product(threads, cases):
        results[count].append(measure(bench, case, count, arguments.rounds))
        print(count, report.row(report.case_cells(results[count][-1])), file=sys.stderr)
    show("operators", report.markdown(results, instruction_set(prefix)), arguments.publish)
    if arguments.publish:
        report.draw(results, PROJECT / "docs/performance.svg")
    return True


def time_llama(prefix: Path, threads: int, arguments: argparse.Namespace) -> bool:
    import llama_cases
    import report

    if not llama_cases.is_installed():
        print("llama.cpp is left out; `make test-clients` installs it", file=sys.stderr)
        return False
    comparisons = list(llama_cases.compare(prefix, threads, pattern=arguments.pattern))
    if comparisons:
        text = report.table(llama_cases.HEADINGS, map(llama_cases.cells, comparisons))
        show("llama.cpp", text + "\n", arguments.publish)
    return bool(comparisons)


def time_cfar(prefix: Path, threads: list[int], arguments: argparse.Namespace) -> bool:
    import cfar_cases
    import report

    if not re.search(arguments.pattern, cfar_cases.NAME):
        return False
    comparisons = cfar_cases.compare(prefix, threads, arguments.rounds)
    table = report.table(cfar_cases.HEADINGS, map(cfar_cases.cells, comparisons))
    text = f"{report.machine(instruction_set(prefix))}\n\n{table}\n"
    show("OS-CFAR", text, arguments.publish, "arrayfire.md")
    return True


def time_offload(prefix: Path, threads: list[int], arguments: argparse.Namespace) -> bool:
    import offload_cases
    import report

    if not re.search(arguments.pattern, offload_cases.NAME):
        return False
    rows = offload_cases.rows(prefix, threads, arguments.rounds)
    table = report.table(offload_cases.HEADINGS, rows)
    text = f"{report.machine(instruction_set(prefix))}\n\n{table}\n"
    show("offload", text, arguments.publish, "openmp.md")
    return True


def time_kernels(prefix: Path, threads: list[int], arguments: argparse.Namespace) -> bool:
    import kernel_cases
    import report

    if not re.search(arguments.pattern, kernel_cases.NAME):
        return False
    rows = map(kernel_cases.cells, kernel_cases.compare(prefix, threads, arguments.rounds))
    print(report.table(kernel_cases.HEADINGS, rows))
    return True


def main() -> None:
    arguments = parse_arguments()
    # These would hold OpenBLAS to slower kernels, and it reads them as it loads.
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    # Otherwise its threads spin for 0.1 s after each call, on the next contestant's time.
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "20"
    sys.path.append(str(PROJECT / "tests"))

    prefix = Path(os.environ.get("BELAY_PREFIX", PROJECT / "build/release"))
    threads = arguments.threads or sorted({1, len(os.sched_getaffinity(0))})
    ran = [
        time_operators(prefix, threads, arguments),
        time_cfar(prefix, threads, arguments),
        time_offload(prefix, threads, arguments),
        time_kernels(prefix, threads, arguments),
        time_llama(prefix, max(threads), arguments),
    ]
    if not any(ran):
        sys.exit(f"no case matches {arguments.pattern!r}")


if __name__ == "__main__":
    main()
