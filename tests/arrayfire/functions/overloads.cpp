// What the C++ layer adds to the library's C functions: overloads, defaults and scaling.
#include "../check.hpp"

using namespace af;

static array numbers(dim_t rows, dim_t columns = 1) { return iota(dim4(rows, columns)); }

static bool is_near(const array &a, const array &b) {
  return a.dims() == b.dims() && max<double>(abs(a - b)) < 1e-4;
}

static void reductions() {
  const array row = array({3.0F, 1.0F, 4.0F, 1.0F}).T(), gaps = array({2.0, NaN, 5.0});
  CHECK(holds(product(row), 1, {12}) && holds(sum<array>(numbers(2, 3)), 1, {15}));
  CHECK(sum<int>(gaps, 10) == 17 && holds(product(gaps, 0, 1), 1, {10}));
  CHECK(allTrue<bool>(row) && !anyTrue<bool>(row > 4));
  CHECK(holds(max(row, 2.0), row.dims(), {3, 2, 4, 2}) && holds(max(row, 1), 1, {4}));

  array found = row, places;
  max(found, places, found);
  CHECK(holds(found, 1, {4}) && holds(places, 1, {2}));
  float least = 0;
  unsigned place = 0;
  min(&least, &place, row);
  CHECK(least == 1 && place == 3);
  sumByKey(places, found, array({7, 7, 8, 8}), row);
  CHECK(holds(places, 2, {7, 8}) && holds(found, dim4(1, 2), {4, 5}));
  sort(found, places, row, 1, false);
  CHECK(holds(places, row.dims(), {2, 0, 1, 3}));
  sort(places, found, row, numbers(1, 4), 1);
  CHECK(holds(found, row.dims(), {1, 3, 0, 2}));
  topk(found, places, row.T(), 2);
  CHECK(holds(found, 2, {4, 3}) && holds(scan(row, 1), row.dims(), {3, 4, 8, 9}));

  // A reduction takes in the steps of an expression, which keeps its value afterwards.
  const array doubled = row * 2;
  CHECK(sum<float>(doubled) == 18 && holds(doubled, row.dims(), {6, 2, 8, 2}));
}

static void statistics() {
  const array row = array({1.0F, 3.0F}).T(), weights = array({3.0F, 1.0F}).T();
  CHECK(holds(mean(row), 1, {2}) && mean<float>(row, weights) == 1.5F && median<int>(row) == 2);
  CHECK(holds(var(row), 1, {1}) && var<float>(row, true) == 2 && stdev<float>(row) == 1);
  CHECK(holds(var(row, AF_VARIANCE_SAMPLE, 1), 1, {2}) && mean<half>(row).data_ == 0x4000);
  CHECK(mean<cfloat>(complex(row, -row)) == cfloat(2, -2));
}

static void matrices() {
  const array a = numbers(3, 3) + 10 * identity(3, 3), b = numbers(3, 2);
  CHECK(is_near(matmulTN(b, a), matmul(b.T(), a)) && is_near(matmulNT(b, b), matmul(b, b.T())));
  CHECK(is_near(matmulTT(b, a), matmul(a, b).T()) && dot<float>(b.col(0), b.col(1)) == 14);
  CHECK(is_near(matmul(inverse(a), a, b), b) &&
        is_near(matmul(b.T(), a, inverse(a), a) / 100, matmulTN(b, a) / 100));
  array packed, pivots;
  lu(packed, pivots, a);
  CHECK(is_near(solveLU(packed, pivots, b), solve(a, b)) && a(2, 2).scalar<float>() == 18);
  CHECK(cholesky(packed, -a) == 1 && rank(b) == 2 && norm(array({3.0F, 4.0F})) == 5);
}

static void transforms() {
  const array x = numbers(5, 4), z = complex(x);
  CHECK(is_near(ifft(fft(x)), z) && is_near(ifft2(fft2(x, 8, 6))(seq(5), seq(4)), z));
  CHECK(is_near(idft(dft(x)) / 20, z) && is_near(ifftNorm(fftNorm(x, 0.1), 2), z));
  CHECK(is_near(fftC2R<2>(fftR2C<2>(x), true, 0), x));
  array copy = z;
  fft2InPlace(copy);
  CHECK(is_near(copy, fft2(z)));
  ifft2InPlace(copy);
  CHECK(is_near(copy, z));
  const array box = constant(1, 3, 3), line = constant(1, 3);
  CHECK(is_near(convolve(x, box), convolve(line, line, x)) &&
        is_near(fftConvolve(x, line), convolve1(x, line)));
}

static void images() {
  const array x = numbers(4, 6);
  CHECK(resize(0.5F, x).dims() == dim4(2, 3) && holds(histogram(x, 2), 2, {12, 12}));
  CHECK(holds(sobel(x)(1, 1), 1, {std::sqrt(8.0F * 8 + 32 * 32)}));
  CHECK(holds(sobel(x, 3, true)(1, 1), 1, {40}));
  void *file = saveImageMem(x);
  CHECK(is_near(loadImageMem(file), x));
  deleteImageMem(file);
}

int main() try {
  reductions();
  statistics();
  matrices();
  transforms();
  images();
  return failures > 0;
} catch (const std::exception &error) {
  return report(error);
}
