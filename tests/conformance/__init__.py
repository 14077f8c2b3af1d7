"""Checks every aclnn operator, through the public interface, against PyTorch and NumPy.

table/ has an entry for each operator: how to draw its arguments, and its oracle. To add an
operator, add its entry; the random cases, the in-place form and the bad-input tests follow.

BELAY_CONFORMANCE_SEED   chooses other cases (default 0)
BELAY_CONFORMANCE_CASES  is the number of cases for each operator, before its `effort`
BELAY_CONFORMANCE_CASE   runs the case of that number alone

--backends=LIST          chooses the back ends; without cpu, it still runs once as the reference
--all-failures           lists every failing case of a test briefly, not the first in full
"""
