// Lazy expressions, and the ways to reach an array's memory. With an argument, it only runs the
// expressions whose plans test_programs.py reads.
#include <af/internal.h>

#include "check.hpp"

using namespace af;

static size_t bytes_in_use() {
  size_t bytes = 0;
  deviceMemInfo(nullptr, nullptr, &bytes, nullptr);
  return bytes;
}

static void fuse() {
  const float data[] = {1, 2, 3};
  const array x(3, data);
  CHECK(holds(sqrt(x * x * 4) - x + 1, 3, {2, 3, 4}));
  CHECK(max<float>((x - 1) * (x + 1)) == 8);
}

static void a_result_keeps_the_values_that_its_operands_had() {
  const float other[] = {7, 8, 9};
  array a = range(3);
  const array before_assignment = a + 1;
  a(0) = 5;
  const array before_replacement = a + 1;
  replace(a, a > 1, 0);
  const array before_write = a + 1;
  a.write(other, sizeof other);
  const array before_release = a + 1;
  a = randu(3);
  a = randu(3);
  CHECK(holds(before_assignment, 3, {1, 2, 3}) && holds(before_replacement, 3, {6, 2, 3}));
  CHECK(holds(before_write, 3, {6, 1, 3}) && holds(before_release, 3, {8, 9, 10}));

  array pending = range(3) * 2;
  const array copy = pending, reader = pending + 1;
  pending(1) = -1;
  CHECK(holds(pending, 3, {0, -1, 4}) && holds(copy, 3, {0, 2, 4}) && holds(reader, 3, {1, 3, 5}));
}

static void shared_and_long_expressions() {
  array doubled = range(2), total = constant(0, 2), counted = range(2);
  for (int i = 0; i < 100; i++) doubled = (doubled + doubled) * 0.5;
  for (int i = 0; i < 1000; i++) total += 1;
  for (int i = 1; i <= 20; i++) CHECK(sum<int>(counted += 1) == 2 * i + 1);
  CHECK(holds(doubled, 2, {0, 1}) && holds(total, 2, {1000, 1000}));

  array first = range(2) + 1, second = first * first, longer = range(3) + 1;
  eval(second, first, second, longer);
  CHECK(holds(first, 2, {1, 2}) && holds(second, 2, {1, 4}) && holds(longer, 3, {1, 2, 3}));
}

static void an_expression_holds_little_memory() {
  const dim_t count = 1 << 16;
  const size_t start = bytes_in_use(), each = count * sizeof(float);
  array total = constant(0, count);
  for (int i = 0; i < 30; i++) {
    total += range(count);
    CHECK(bytes_in_use() - start <= 7 * each);
  }
  const array small = total(seq(2)) + 1;
  total = array();
  CHECK(bytes_in_use() - start < each && holds(small, 2, {1, 31}));
}

static void kept_results_let_their_operands_go() {
  const dim_t count = 1 << 18;
  const size_t start = bytes_in_use();
  std::vector<array> masks;
  for (int i = 0; i < 32; i++) {
    const array numbers = range(dim4(count), 0, f64);
    masks.push_back(numbers < i);
  }
  CHECK(bytes_in_use() - start < 16 * count * sizeof(double));
  for (int i = 0; i < 32; i++) CHECK(sum<int>(masks[i]) == i);
}

static void a_sum_is_the_same_before_and_after_evaluation() {
  const array x = randn(300, 70), y = randn(70, 300).T();
  for (int i = 0; i < 8; i++) {
    const array lazy = (i % 2 ? x : y) * y + i, stored = (i % 2 ? x : y) * y + i;
    stored.eval();
    CHECK(i < 4 ? sum<float>(lazy) == sum<float>(stored)
                : values(sum(lazy)) == values(sum(stored)));
  }
}

static void device_pointers() {
  array a = range(3);
  const array copy = a, earlier = a + 1;
  float *address = a.device<float>();
  CHECK(a.isLocked() && !copy.isLocked() && a.device<float>() == address);
  const array later = a * 2, turned = a.T();
  if (getActiveBackend() == AF_BACKEND_CPU) {
    a(1) = 4;
    address[0] = address[1] + 1;
  } else {
    a(seq(2)) = array{5.F, 4.F};
  }
  CHECK(holds(array(3, address, afDevice), 3, {5, 4, 2}) && holds(copy, 3, {0, 1, 2}));
  CHECK(holds(earlier, 3, {1, 2, 3}) && holds(later, 3, {0, 2, 4}));
  CHECK(holds(turned, dim4(1, 3), {0, 1, 2}));

  const size_t used = bytes_in_use();
  a = array();
  CHECK(bytes_in_use() == used);
  af::free(address);
  CHECK(bytes_in_use() == used - getMemStepSize());
  CHECK(THROWS(AF_ERR_ARG, "has been freed", af::free(address)));

  float *own = alloc<float>(2), *host = pinned<float>(2);
  host[0] = host[1] = 6;
  array(2, own, afDevice).write(host, 2 * sizeof *host);
  CHECK(holds(array(2, own, afDevice), 2, {6, 6}));
  CHECK(THROWS(AF_ERR_SIZE, "needs 4000 bytes", array(1000, own, afDevice).eval()));
  CHECK(THROWS(AF_ERR_SIZE, "the array has 8", array(2).write(host, 9)));
  af::free(own);
  freePinned(host);

  size_t all = 0;
  deviceGC();
  deviceMemInfo(&all, nullptr, nullptr, nullptr);
  CHECK(all == bytes_in_use());
}

static void layouts() {
  const array a = iota(dim4(4, 3)), inner = a(seq(1, 2), seq(1, 2)), turned = a.T();
  CHECK(getOffset(inner) == 5 && getStrides(inner)[1] == 4 && getRawPtr(inner) == getRawPtr(a));
  CHECK(!isLinear(inner) && isOwner(a) && getStrides(turned) == dim4(1, 3, 12, 12));
}

int main(int argc, char **) try {
  fuse();
  if (argc > 1) return failures > 0;
  a_result_keeps_the_values_that_its_operands_had();
  shared_and_long_expressions();
  an_expression_holds_little_memory();
  kept_results_let_their_operands_go();
  a_sum_is_the_same_before_and_after_evaluation();
  device_pointers();
  layouts();
  return failures > 0;
} catch (const std::exception &error) {
  return report(error);
}
