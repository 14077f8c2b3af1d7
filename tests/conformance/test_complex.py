"""Arithmetic on complex tensors, which the table does not draw."""

from functools import partial

import numpy as np
import pytest
import torch
from support.dtypes import BOOL, C64, C128, F32, F64, I64

from .arguments import Out, scalar, tensor
from .calls import literal_case
from .case import build_case, on_device
from .expected import Expected
from .refusal import expect_refusal

X = tensor(C64, [[1 + 2j, -3 + 1j], [5 + 5j, 4 - 7j]])
ON_AXES = tensor(C64, [3, -2j, 0, -0.5])
ALPHA = scalar(F64, 2.5)
OTHERS = {
    "complex": tensor(C64, [2j, 1 + 1j]),
    "real": tensor(F32, [[2], [-4]]),
    "complex scalar": scalar(C128, 1 - 1j),
    "real scalar": scalar(F64, 0.5),
}
BINARY = {
    "Add": (lambda a, b: a + 2.5 * b, ALPHA),
    "Sub": (lambda a, b: a - 2.5 * b, ALPHA),
    "Mul": (np.multiply,),
    "Div": (np.divide,),
}


def check(machine, operator, arguments, want, dtype=C64):
    answer = Expected(want.astype(dtype.carrier), dtype, signed_zeros=False)
    machine.check({operator: build_case(operator, [*arguments, Out(dtype)], answers=answer)})


@pytest.mark.parametrize("form", ["", "Inplace"])
@pytest.mark.parametrize("kind", OTHERS)
@pytest.mark.parametrize("name", BINARY)
def test_two_operands(machine, name, kind, form):
    (function, *parameters), other = BINARY[name], OTHERS[kind]
    operator = form + name + "s" * ("scalar" in kind)
    check(machine, operator, [X, other, *parameters], function(X.values, other.values))


def test_one_operand(machine):
    check(machine, "Neg", [X], -X.values)
    check(machine, "Sign", [ON_AXES], np.array([1, -1j, 0, -1]))
    check(machine, "Abs", [ON_AXES], np.array([3, 2, 0, 0.5]), F32)


@pytest.mark.parametrize(("operator", "dtype"), [("Abs", C64), ("Neg", F32)])
def test_an_output_of_the_wrong_kind_is_refused(acl, operator, dtype):
    with acl.session():
        expect_refusal(acl, literal_case(operator, X, Out(dtype, X.shape)), ["out"])


def test_a_complex_alpha_scales_the_other_operand(machine):
    check(machine, "Sub", [X, X, scalar(C128, 2j)], X.values * (1 - 2j))
    check(machine, "Rsubs", [X, scalar(C128, 1j), ALPHA], 1j - 2.5 * X.values)


def test_comparisons_and_logic_see_both_parts(machine):
    other = tensor(C64, [3, 2j, 0, -0.5 + 1j])
    check(machine, "EqTensor", [ON_AXES, other], np.array([1, 0, 1, 0]), BOOL)
    check(machine, "NeScalar", [ON_AXES, scalar(C128, -2j)], np.array([1, 0, 1, 1]), BOOL)
    check(machine, "LogicalAnd", [ON_AXES, other], np.array([1, 1, 0, 1]), BOOL)
    check(machine, "LogicalXor", [ON_AXES, tensor(F32, [0, 0, 0, 1])], np.array([1, 1, 0, 0]), BOOL)
    check(machine, "Any", [tensor(C64, [[0, 1j], [0, 0]]), (1,), False], np.array([1, 0]), BOOL)


def test_sums_and_products_of_many(machine):
    many = tensor(C64, np.resize([1j, 1 + 1j, -1, 2 - 1j], (3, 7)))
    check(machine, "Cumsum", [many, 1, C64], many.values.cumsum(1))
    check(machine, "Prod", [many, C64], many.values.prod())
    check(machine, "ProdDim", [many, 0, False, C64], many.values.prod(0))
    check(machine, "Prod", [tensor(C64, []), C64], np.array(1))
    check(machine, "Trace", [X], X.values.trace())
    rows = tensor(C64, many.values.T.copy())
    check(
        machine,
        "LinalgCross",
        [rows, tensor(C64, [[1j, 2, 3]]), 1],
        np.cross(rows.values, [1j, 2, 3]),
    )
    check(machine, "Linspace", [scalar(C128, 1j), scalar(I64, 2), 3], np.array([1j, 1 + 0.5j, 2]))
    folded = [tensor(C64, [[1j, 2, 3j, 4]]), tensor(C64, [[0, 0]]), (1, 1)]
    check(machine, "ReflectionPad1dBackward", folded, np.array([[6, 4j]]))
    answer = Expected(many.values @ rows.values, C64, signed_zeros=False)
    machine.check({"": build_case("Matmul", [many, rows, Out(C64), 0], answers=answer)})


# Each quadrant, both sides of each cut, points near 0, and parts that overflow naive formulas.
PARTS = [0.0, -0.0, 1e-6, -0.4, 0.9, -1.5, 3.0, 50.0, -60.0]
POINTS = np.array([complex(x, y) for x in PARTS for y in PARTS if x or y])
FUNCTIONS = {
    **{
        name: getattr(np, name.lower())
        for name in ["Exp", "Exp2", "Log", "Log2", "Log10", "Sqrt", "Reciprocal"]
    },
    **{name: getattr(np, name.lower()) for name in ["Sin", "Cos", "Tan", "Sinh", "Cosh"]},
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Rsqrt": lambda z: 1 / np.sqrt(z),
    "Sigmoid": lambda z: 1 / (1 + np.exp(-z)),
}


def outputs_of(machine, operator, *arguments):
    """Yields them for each back end."""
    case, acl = literal_case(operator, *arguments), machine.acl
    for backend in machine.backends:
        with acl.session(backend=backend), on_device(acl, case) as (given, download):
            acl.launch(operator, *given)
            acl.synchronize()
            buffers = download()
        yield [case.view(output).read(buffers) for output in case.outputs]


def check_close(machine, operator, arguments, want, dtype):
    """The error is measured against the magnitude, as one part may be far the smaller."""
    tolerance = 128 * np.finfo(dtype.carrier).eps
    for (got,) in outputs_of(machine, operator, *arguments, Out(dtype, want.shape)):
        np.testing.assert_allclose(got, want, tolerance, 1e-37, err_msg=operator)


@pytest.mark.parametrize("dtype", [C64, C128], ids=str)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(machine, name, dtype):
    z = tensor(dtype, POINTS)
    check_close(machine, name, [z], FUNCTIONS[name](z.values.astype(np.complex128)), dtype)


@pytest.mark.parametrize("dtype", [C64, C128], ids=str)
@pytest.mark.parametrize("name", ["Log", "Log2", "Sqrt", "Rsqrt", "Asinh", "Acosh", "Atanh"])
def test_function_near_the_unit_circle_and_the_ends_of_the_range(machine, name, dtype):
    limits = np.finfo(dtype.carrier)
    huge, tiny = 0.9 * float(limits.max), float(limits.smallest_normal)
    parts = [(1, 1e-4), (1.0001, -1e-4), (1, 4 * tiny), (-1, -1e-30), (0.6, 0.8), (tiny, tiny)]
    parts += [(huge, huge), (-huge, huge), (0, -huge), (huge, 1), (-2, 1e20)]
    z = tensor(dtype, [complex(*each) for each in parts])
    check_close(machine, name, [z], FUNCTIONS[name](z.values.astype(np.complex128)), dtype)


def test_powers_and_other_functions_of_small_numbers(machine):
    z = tensor(C64, np.append(POINTS[abs(POINTS) < 3], 0))
    wide = z.values.astype(np.complex128)
    for exponent in (2, 3, 0.5, 2.5, 0):
        check_close(
            machine, "PowTensorScalar", [z, scalar(F64, exponent)], np.power(wide, exponent), C64
        )
    exponent = tensor(C64, [1.5 - 0.5j])
    check_close(
        machine, "PowTensorTensor", [z, exponent], np.nan_to_num(wide**exponent.values), C64
    )
    check_close(machine, "PowScalarTensor", [scalar(F64, -2), z], (-2 + 0j) ** wide, C64)
    check_close(machine, "Sinc", [z], torch.sinc(torch.tensor(wide)).numpy(), C64)
    check_close(machine, "SigmoidBackward", [z, z], wide * (wide * (1 - wide)).conj(), C64)


def test_what_has_no_complex_form_is_refused(acl):
    real = tensor(F32, [[1, 2], [3, 4]])
    with acl.session():
        expect_refusal(acl, literal_case("DivMod", X, X, 2, Out(C64, X.shape)), ["complex64"])
        alpha = scalar(C128, 1j)
        expect_refusal(acl, literal_case("Add", real, real, alpha, Out(F32, X.shape)), ["alpha"])


@pytest.mark.parametrize("dtype", [C64, C128], ids=str)
@pytest.mark.parametrize("order", [3, 12])
def test_decompositions(machine, dtype, order):
    parts = np.random.default_rng(0).standard_normal((2, 2, order, order))
    a, out = tensor(dtype, parts[0] + 1j * parts[1]), lambda: Out(dtype, parts[0].shape)
    close = partial(np.testing.assert_allclose, rtol=0, atol=2000 * np.finfo(dtype.carrier).eps)
    identity = np.broadcast_to(np.eye(order), a.shape)
    for (inverse,) in outputs_of(machine, "Inverse", a, out()):
        close(inverse @ a.values, identity)
    for got in outputs_of(machine, "Slogdet", a, Out(dtype, (2,)), Out(dtype, (2,))):
        close(got, np.linalg.slogdet(a.values))
    for q, r in outputs_of(machine, "LinalgQr", a, 0, out(), out()):
        close(q @ np.triu(r), a.values)
        close(q @ q.conj().mT, identity)
    heavy = tensor(dtype, a.values + 5 * identity)
    for x, _ in outputs_of(machine, "TriangularSolve", a, heavy, True, True, False, out(), out()):
        close(np.triu(heavy.values).mT @ x, a.values)
