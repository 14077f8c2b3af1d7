"""Runs cases on every instruction set and at several thread counts."""

import re
import subprocess

import pytest
from support.acl import AclError

from .case import exact_outputs_agree, find_fault, identical, run_case


def instruction_sets(prefix):
    """Those that this CPU has, the best last."""
    info = subprocess.run(
        [prefix / "bin/belay", "info"], capture_output=True, text=True, check=True
    )
    return re.search(r"this CPU has: ([^)]+)\)", info.stdout)[1].split()


class Machine:
    def __init__(self, acl, isas):
        self.acl = acl
        self.isas = isas

    def _settings(self, thread_counts):
        yield from ({"isa": self.isas[-1], "threads": count} for count in thread_counts)
        yield from ({"isa": isa, "threads": thread_counts[0]} for isa in self.isas[:-1])

    def _judge(self, case, outcome, first, settings):
        if first is None:
            return find_fault(case, outcome)
        if identical(first, outcome):
            return None
        if fault := find_fault(case, outcome):
            return fault
        if settings["isa"] == self.isas[-1]:
            return (
                "the bits differ from those of the first run, which had another number of threads"
            )
        if not exact_outputs_agree(case, first, outcome):
            return f"the bits differ from those on {self.isas[-1]}"
        return None

    def check(self, cases, thread_counts=(2, 1, 5)):
        """Fails the test at the first wrong case. `cases` maps a note for that report to each."""
        firsts = {}
        for settings in self._settings(thread_counts):
            with self.acl.session(**settings):
                for note, case in cases.items():
                    try:
                        outcome = run_case(self.acl, case)
                        fault = self._judge(case, outcome, firsts.get(note), settings)
                        firsts.setdefault(note, outcome)
                    except AclError as error:
                        fault = str(error)
                    if fault:
                        call = case.describe(self.acl.signatures[case.operator])
                        pytest.fail(f"{fault}\n{call}\nwith {settings}\n{note}", pytrace=False)
