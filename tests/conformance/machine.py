"""Runs cases on every back end and instruction set, and at several thread counts."""

import re
from contextlib import closing
from dataclasses import dataclass, field, replace

import pytest
from support.acl import AclError
from support.backends import SPECIALISED, info

from .case import Case, find_difference, find_fault, identical, run_case
from .memory import View

THREAD_COUNTS = (2, 1, 5)
MOST_LISTED = 12  # failures; the others are only counted


def instruction_sets(prefix):
    """Those that this CPU has, the best last."""
    return re.search(r"this CPU has: ([^)]+)\)", info(prefix, "cpu").stdout)[1].split()


@dataclass
class Failure:
    fault: str
    case: Case
    settings: dict
    note: str

    def in_full(self, signatures):
        call = self.case.describe(signatures[self.case.operator])
        backend = self.settings["backend"]
        return f"on {backend}: {self.fault}\n{call}\nwith {self.settings}\n{self.note}"

    def in_brief(self):
        views = [argument for argument in self.case.arguments if isinstance(argument, View)]
        operands = ", ".join(f"{view.dtype}{list(view.shape)}" for view in views)
        fault = " ".join(line.strip() for line in self.fault.splitlines()[:2])[:300]
        label = re.sub(r"rerun:.*_CASE=(\d+).*", r"case \1", self.note)
        label += ", specialised" * (self.settings.get("specialise") == SPECIALISED)
        return f"on {self.settings['backend']}, {label}: {self.case.operator}({operands}): {fault}"


@dataclass
class Machine:
    acl: object
    isas: list
    backends: list
    all_failures: bool = False
    # Back end -> the BELAY_SPECIALISE of each of its runs; by default, one run with none.
    thresholds: dict = field(default_factory=dict)

    def using(self, **thresholds):
        """Such as opencl=[GENERAL], cuda=[GENERAL, SPECIALISED]."""
        return replace(self, thresholds=thresholds)

    def _settings(self, thread_counts):
        """The first is the reference, to which the others are compared."""
        reference = {"backend": "cpu", "isa": self.isas[-1], "threads": thread_counts[0]}
        yield reference
        if "cpu" in self.backends:
            yield from (reference | {"threads": count} for count in thread_counts[1:])
            yield from (reference | {"isa": isa} for isa in self.isas[:-1])
        for backend in self.backends:
            if backend in self.thresholds:
                yield from ({"backend": backend, "specialise": n} for n in self.thresholds[backend])
            elif backend != "cpu":
                yield {"backend": backend}

    def _judge(self, case, outcome, reference, settings):
        if reference is None:
            return find_fault(case, outcome)
        if identical(reference, outcome):
            return None
        if fault := find_fault(case, outcome, on_gpu=settings["backend"] != "cpu"):
            return fault
        if settings.get("isa") == self.isas[-1]:
            return (
                "the bits differ from those of the first run, which had another number of threads"
            )
        if difference := find_difference(case, reference, outcome, exact_only=True):
            return f"the bits differ from the CPU's with {self.isas[-1]}\n{difference}"
        return None

    def _run(self, case, reference, settings):
        """Returns the outcome, and what is wrong with it."""
        try:
            outcome = run_case(self.acl, case)
            fault = self._judge(case, outcome, reference, settings)
            if not fault and settings["backend"] != "cpu":
                again = run_case(self.acl, case)
                if not identical(outcome, again):
                    difference = find_difference(case, outcome, again, exact_only=False)
                    fault = f"a second run gives other bits\n{difference or 'in a NaN or a margin'}"
        except AclError as error:
            return None, str(error)
        return outcome, fault

    def _failures(self, batches, thread_counts):
        for cases in batches:
            references = {}
            for number, settings in enumerate(self._settings(thread_counts)):
                with self.acl.session(**settings):
                    for note, case in cases.items():
                        outcome, fault = self._run(case, references.get(note), settings)
                        if fault:
                            yield Failure(fault, case, settings, note)
                        elif number == 0:
                            references[note] = outcome

    def check_batches(self, batches, thread_counts=THREAD_COUNTS):
        """Like `check` for each dictionary that `batches` yields, holding one at a time."""
        with closing(self._failures(batches, thread_counts)) as failures:
            first = next(failures, None)
            if not first:
                return
            lines = [first.in_full(self.acl.signatures)]
            if self.all_failures:
                briefs = [first.in_brief(), *(failure.in_brief() for failure in failures)]
                lines = [f"{len(briefs)} failures", *briefs[:MOST_LISTED]]
        pytest.fail("\n".join(lines), pytrace=False)

    def check(self, cases, thread_counts=THREAD_COUNTS):
        """Fails the test at the first wrong case. `cases` maps a note for that report to each."""
        self.check_batches([cases], thread_counts)
