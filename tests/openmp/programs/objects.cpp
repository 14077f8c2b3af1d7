// C++ members, references, lambdas and a constructed global. The status says which one failed.
#include <omp.h>

#include <vector>

struct Scale {
  explicit Scale(int given) : factor(given + omp_get_level()) {}
  int factor;
};

#pragma omp declare target
Scale scale(3);
#pragma omp end declare target

class Series {
 public:
  explicit Series(std::vector<int> &all)
      : values_(all.data()), size_(static_cast<int>(all.size())) {}

  void multiply() {
#pragma omp target teams distribute parallel for map(values_ [0:size_])
    for (int i = 0; i < size_; i++) values_[i] *= scale.factor;
  }

 private:
  int *values_;
  int size_;
};

static void add(int (&pair)[2], int &amount) {
  const auto plus = [=](int value) { return value + amount; };
#pragma omp target map(pair)
  pair[1] = plus(pair[0]) + omp_is_initial_device();
}

int main() {
  std::vector<int> all(10, 2);
  Series(all).multiply();
  if (all[9] != 6) return 1;
  int pair[2] = {1, 0}, amount = 4;
  add(pair, amount);
  return pair[1] == 5 ? 0 : 2;
}
