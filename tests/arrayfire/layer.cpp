// What the C++ layer adds to the C functions: overloads, parts of arrays, gfor and exceptions.
#include <thread>

#include "check.hpp"

using namespace af;

static array numbers(dim_t rows, dim_t columns = 1) { return iota(dim4(rows, columns)); }

static void construction() {
  const short data[] = {1, 2, 3, 4, 5, 6};
  const array a(2, 3, data);
  CHECK(a.type() == s16 && a.bytes() == sizeof data && a.numdims() == 2 && a.isinteger());
  CHECK(holds(a.T(), dim4(3, 2), {1, 3, 5, 2, 4, 6}));
  CHECK(holds(array(dim4(1, 2), {7.0, 8.0}), dim4(1, 2), {7, 8}));
  CHECK(array().isempty() && array(3, 0).isempty() && holds(array(2, u8), 2, {0, 0}));
  CHECK(constant(1, 2).type() == f32 && constant(1, 2, 2, b8).isbool());
  CHECK(constant((1LL << 60) + 1, 1).scalar<long long>() == (1LL << 60) + 1);
  CHECK(constant(cfloat(1, 2), 3).H().scalar<cfloat>() == cfloat(1, -2));
  CHECK(holds(seq(1, 2, 0.5), 3, {1, 1.5, 2}) && holds(2 - seq(3), 3, {2, 1, 0}));

  short *copy = a.host<short>();
  CHECK(std::equal(data, data + 6, copy));
  freeHost(copy);
}

static void operators() {
  const array x = numbers(3), whole = x.as(s32);
  CHECK(holds((2 * x + 1) / 2 - x % 2, 3, {0.5, 0.5, 2.5}));
  CHECK(holds((x > 0 && x != 2) || !x, 3, {1, 1, 0}) && holds((whole | 4) ^ 1, 3, {5, 4, 7}));
  CHECK(std::signbit((-x).scalar<float>()) && holds(-whole, 3, {0, -1, -2}));
  CHECK((x * 0.5).type() == f32 && (whole * 0.5).type() == f32 && (whole / 2).type() == s32);
  CHECK((x.as(f16) * 0.5).type() == f16 && (x * cdouble(0, 1)).type() == c32);
  CHECK(sum<cfloat>(x * cfloat(0, 1)) == cfloat(0, 3) && max<int>(x) == 2 && count<int>(x) == 2);
  CHECK(holds(sum(numbers(1, 3)), 1, {3}) && holds(sort(x, 0, false), 3, {2, 1, 0}));
  CHECK(holds(select(x > 0, 9, x), 3, {0, 9, 9}) && holds(select(x > 0, x, 0.5), 3, {0.5, 1, 2}));
  CHECK(holds(matmul(x, x, AF_MAT_TRANS), 1, {5}));

  array y = x;
  y += 1;
  y *= y;
  eval(x, eval(y));
  CHECK(holds(y, 3, {1, 4, 9}) && holds(x, 3, {0, 1, 2}));
  y = 7;
  CHECK(holds(y, 3, {7, 7, 7}));
}

static void parts() {
  array a = numbers(3, 3);
  const array before = a, row = a.row(end);
  CHECK(holds(a(seq(1, end), end - 1), 2, {4, 5}) && holds(a(seq(end, 0, -4)), 3, {8, 4, 0}));
  CHECK(holds(row(seq(2)), dim4(1, 2), {2, 5}) && holds(a(a > 6), 2, {7, 8}));
  CHECK(holds(a(a.col(0), 1), 3, {3, 4, 5}) && a(1, 1).scalar<float>() == 4);
  CHECK(a(a > 100).isempty() && holds(lookup(row, array{2, 0}), dim4(1, 2), {8, 2}));

  a.cols(1, 2) = a.cols(0, 1);
  a(0, span) += 10;
  a(a == 4) = -1;
  a(a > 100) = 0;
  a(end) = a(0);
  CHECK(holds(a, dim4(3, 3), {10, 1, 2, 10, 1, 2, 13, -1, 10}));
  CHECK(holds(before, dim4(3, 3), values(numbers(9))) && holds(row, dim4(1, 3), {2, 5, 8}));
}

static void parts_of_parts() {
  array a = numbers(3, 3);
  CHECK(holds(a.cols(1, 2).row(end), dim4(1, 2), {5, 8}) && holds(a(seq(2), span)(3), 1, {4}));
  a.cols(1, 2)(seq(1, 2), span).row(1) = array(dim4(1, 2), {50.F, 80.F});
  a.col(0)(a.col(0) > 0) *= 10;
  CHECK(holds(a, dim4(3, 3), {0, 10, 20, 3, 4, 50, 6, 7, 80}));
}

static void functions() {
  array whole = numbers(3).as(s32);
  CHECK(holds(max(whole, 1.5), 3, {1, 1, 2}) && holds(clamp(numbers(3), 0.5, 1), 3, {0.5, 1, 1}));
  CHECK(holds(~(whole << 2) >> 1, 3, {-1, -3, -5}) && holds(pow(2, whole), 3, {1, 2, 4}));
  CHECK((whole *= 2.5).type() == s32 && holds(whole, 3, {0, 2, 4}) && whole.nonzeros() == 2);
  const batchFunc_t below = [](const array &lhs, const array &rhs) { return lhs < rhs; };
  CHECK(holds(batchFunc(numbers(2), numbers(1, 2), below), dim4(2, 2), {0, 0, 1, 0}) && !gforGet());

  randomEngine engine(AF_RANDOM_ENGINE_THREEFRY, 4);
  const array first = randn(dim4(5), f32, engine);
  engine.setSeed(4);
  CHECK(holds(randn(dim4(5), f32, engine), 5, values(first)));

  static int calls = 0;
  const timer start = timer::start();
  const double each = timeit([] { calls++; });
  CHECK(calls > 5 && each > 0 && each < timer::stop(start));
}

static void loops() {
  const array x = numbers(2, 3);
  array a(2, 3), sums(3), steps(2);
  int passes = 0;
  gfor(seq i, 3) {
    a(span, i) = x(span, i) * i + 1;
    sums(i) = sum(x(span, i)) + sum(x(0, i));
    passes++;
  }
  CHECK(passes == 1 && holds(a, dim4(2, 3), {1, 1, 3, 4, 9, 11}) && holds(sums, 3, {1, 7, 13}));
  gfor(seq i, 2) steps(i) = sums(i + 1) - sums(i) + i;
  CHECK(holds(steps, 2, {6, 7}));
  gfor(seq i, 0, 2, 2) a(span, i) = array{5, 6};
  CHECK(holds(a, dim4(2, 3), {5, 6, 3, 4, 5, 6}));
}

static bool returns_from_a_loop() {
  gfor(seq i, 3) return gforGet() && i.size == 3;
  return false;
}

static void leaving_a_loop_ends_the_batch() {
  array a = numbers(3);
  gfor(seq i, 3) {
    a(i) += 1;
    bool elsewhere = true;
    std::thread([&] { elsewhere = gforGet(); }).join();
    CHECK(gforGet() && !elsewhere);
    break;
  }
  CHECK(!gforGet() && returns_from_a_loop() && !gforGet());
  CHECK(THROWS(AF_ERR_SIZE, "rhs has dims", gfor(seq i, 3) a(i) = numbers(2)) && !gforGet());
  CHECK(THROWS(AF_ERR_RUNTIME, "where", gfor(seq i, 3) a(a(i) > 0) = 0) && !gforGet());
  CHECK(THROWS(AF_ERR_ARG, "step", gfor(seq i, 3, 1) a(i) = 0) && !gforGet());
  const auto inner = [&] { gfor(seq j, 3) a(j) = 0; };
  CHECK(THROWS(AF_ERR_NOT_SUPPORTED, "nest", gfor(seq i, 3) a(i) = (inner(), 0)) && !gforGet());
  CHECK(THROWS(AF_ERR_SIZE, "outside a batch", (a > a.T()).eval()));
  CHECK(holds(a, 3, {1, 2, 3}));
}

static void refusals() {
  array a = numbers(3);
  CHECK(THROWS(AF_ERR_SIZE, "passes the end of dimension 0", a(3) = 1));
  CHECK(THROWS(AF_ERR_TYPE, "scalar", a.scalar<double>()));
  CHECK(THROWS(AF_ERR_SIZE, "as many elements", array(dim4(2, 2), {1, 2, 3})));
  CHECK(THROWS(AF_ERR_NOT_SUPPORTED, "sparse", sparseGetNNZ(a)));
  if (!(getAvailableBackends() & AF_BACKEND_CUDA)) {
    CHECK(THROWS(AF_ERR_LOAD_LIB, "cuda back end cannot be used", setBackend(AF_BACKEND_CUDA)));
  }
  CHECK(holds(a, 3, {0, 1, 2}));
}

// The back end is the thread's own, and an array stays with the one that made it.
static void switching() {
  const Backend first = getActiveBackend();
  if (first == AF_BACKEND_CPU) return;
  CHECK(getAvailableBackends() & first);
  setSeed(3);
  const array there = randu(100) * 3 + 1;
  setBackend(AF_BACKEND_CPU);
  setSeed(3);
  const array here = randu(100) * 3 + 1;
  CHECK(getBackendId(there) == first && getBackendId(here) == AF_BACKEND_CPU);
  CHECK(THROWS(AF_ERR_ARR_BKND_MISMATCH, "rhs belongs to", here + there));

  std::vector<float> from_there;
  std::thread other([&] {
    for (int i = 0; i < 20; i++) from_there = values(there + 0);
  });
  for (int i = 0; i < 20; i++) CHECK(sum<float>(here - here) == 0);
  other.join();
  CHECK(holds(here, 100, from_there));
  setBackend(AF_BACKEND_DEFAULT);
  CHECK(holds(there, 100, from_there));
}

int main() try {
  construction();
  operators();
  parts();
  parts_of_parts();
  functions();
  loops();
  leaving_a_loop_ends_the_batch();
  refusals();
  switching();

  const array a = numbers(2, 3) / 4;
  af_print(a);
  af_print(a.row(1) > 1, 0);
  sort(randu(1000, 50), 1);  // work may still be queued at exit
  return failures > 0;
} catch (const std::exception &error) {
  return report(error);
}
