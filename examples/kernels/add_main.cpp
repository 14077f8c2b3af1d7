// Launches add.cpp's kernel through its generated header.
#include <numeric>

#include "aclrtlaunch_add_custom.h"
#include "device_array.h"

int main() {
  constexpr int BLOCKS = 8, LENGTH = 100000;
  std::vector<float> values(LENGTH);
  std::iota(values.begin(), values.end(), 0.0F);
  const Session session;
  const DeviceArray<float> x(values), y(std::vector<float>(LENGTH, 0.5F)), z(LENGTH);
  check(ACLRT_LAUNCH_KERNEL(add_custom)(BLOCKS, session.stream, x.address, y.address, z.address,
                                        LENGTH));
  check(aclrtSynchronizeStream(session.stream));

  const std::vector<float> sums = z.Download();
  int correct = 0;
  for (int i = 0; i < LENGTH; i++) correct += sums[i] == values[i] + 0.5F;
  std::printf("%d of %d sums correct\n", correct, LENGTH);
  return correct != LENGTH;
}
