// Three ways in which ArrayFire's users put NaN into a matrix's rows inside gfor. Its own CUDA back
// end fails on the first two once ceil(columns / 8) * rows passes 65,535.
#include "check.hpp"

using namespace af;

static void zeros_by_replace(array &cells) {
  gfor(seq row, cells.dims(0)) {
    array wanted = !af::iszero(cells(row, span));
    array line = cells(row, span);
    replace(line, wanted, NaN);
    cells = reorder(line, 3, 1, 0, 2);
  }
}

static void all_but_zeros_by_replace(array &cells) {
  gfor(seq row, cells.dims(0)) {
    array wanted = af::iszero(cells(row, span));
    array line = cells(row, span);
    replace(line, wanted, NAN);
    cells = reorder(line, 3, 1, 0, 2);
  }
}

static void zeros_by_select(array &cells) {
  const double half_width = static_cast<double>(cells.dims(1)) / 2;
  // NOLINTNEXTLINE(bugprone-narrowing-conversions): programs do pass a length as a double
  array blanks = constant(NaN, 1, half_width * 2.0);
  gfor(seq row, cells.dims(0)) {
    array wanted = !af::iszero(cells(row, span));
    array line = cells(row, span);
    cells = reorder(select(wanted, line, blanks), 3, 1, 0, 2);
  }
}

static void check_size(int rows, int columns) {
  array original = randu(rows, columns, f32);
  original(span, 2) = 0.0;
  original(original < 0.25) = 0;
  const std::vector<float> before = values(original);
  CHECK(std::count(before.begin(), before.end(), 0) > rows);

  for (const auto hide : {zeros_by_replace, all_but_zeros_by_replace, zeros_by_select}) {
    std::vector<float> after = before, least(rows, INFINITY);
    for (size_t i = 0; i < after.size(); i++) {
      if ((after[i] == 0) != (hide == all_but_zeros_by_replace)) after[i] = NAN;
      least[i % rows] = std::fmin(least[i % rows], after[i]);
    }
    array cells = original;
    hide(cells);
    CHECK(holds(cells, dim4(rows, columns), after));
    CHECK(holds(min(cells, 1), rows, least));
    CHECK(holds(original, dim4(rows, columns), before));
  }
}

int main() try {
  const int sizes[][2] = {{5, 5}, {65535, 8}, {65536, 8}, {16383, 32}, {16384, 32}, {2, 524289}};
  for (const int *size : sizes) check_size(size[0], size[1]);
  return failures > 0;
} catch (const std::exception &error) {
  return report(error);
}
