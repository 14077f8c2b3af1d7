// Prints the best time, in seconds, of one launch of the region that its argument names.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 1 << 20, ROUNDS = 7 };

static double x[SIZE], y[SIZE];

static void empty(void) {
#pragma omp target
  __asm__ volatile("");
}

// Arithmetic dominates: a polynomial of degree 8.
static void compute(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < SIZE; i++) {
    const double at = x[i];
    double sum = 1;
    for (int power = 0; power < 8; power++) sum = sum * at + 0.5;
    y[i] = sum;
  }
}

// Loads and stores dominate, which is the worst case for the checks.
static void stream(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < SIZE; i++) y[i] += 2 * x[i];
}

int main(int count, char **arguments) {
  if (count != 2) return EXIT_FAILURE;
  void (*region)(void) = empty;
  if (strcmp(arguments[1], "compute") == 0) region = compute;
  if (strcmp(arguments[1], "stream") == 0) region = stream;
  const int launches = region == empty ? 2000 : 10;
  for (int i = 0; i < SIZE; i++) x[i] = 1;
  double best = 1e9;
#pragma omp target data map(to : x) map(tofrom : y)
  for (int round = 0; round < ROUNDS; round++) {
    const double start = omp_get_wtime();
    for (int i = 0; i < launches; i++) region();
    const double each = (omp_get_wtime() - start) / launches;
    if (each < best) best = each;
  }
  printf("%g\n", best);
  const double wanted = region == compute ? 5 : region == stream ? 2.0 * ROUNDS * launches : 0;
  return y[SIZE - 1] == wanted ? EXIT_SUCCESS : EXIT_FAILURE;
}
