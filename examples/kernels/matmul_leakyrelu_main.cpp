// Tiles and launches matmul_leakyrelu.cpp's kernel, on as many blocks as the argument says.
#include "aclrtlaunch_matmul_leakyrelu_custom.h"
#include "device_array.h"
#include "tiling/tiling_api.h"

constexpr int M = 384, N = 256, K = 32;

// Small whole numbers, so that every result is exact.
static float a_at(int row, int k) { return static_cast<float>((row + 2 * k) % 7 - 3); }
static float b_at(int k, int column) { return static_cast<float>((3 * k + column) % 5 - 2); }

static float expected(int row, int column) {
  float sum = 1;
  for (int k = 0; k < K; k++) sum += a_at(row, k) * b_at(k, column);
  return sum < 0 ? sum / 8 : sum;
}

int main(int argc, char **argv) {
  const int blocks = argc > 1 ? std::atoi(argv[1]) : 1;
  const Session session;
  matmul_tiling::MultiCoreMatmulTiling planner(
      *platform_ascendc::PlatformAscendCManager::GetInstance());
  planner.SetDim(2 * blocks);
  planner.SetShape(M, N, K);
  planner.SetFixSplit(32, 64);
  planner.SetBias(true);
  TCubeTiling tiling;
  if (planner.GetTiling(tiling) != 0) return EXIT_FAILURE;

  std::vector<aclFloat16> aValues(M * K), bValues(K * N);
  for (int i = 0; i < M * K; i++) aValues[i] = aclFloatToFloat16(a_at(i / K, i % K));
  for (int i = 0; i < K * N; i++) bValues[i] = aclFloatToFloat16(b_at(i / N, i % N));
  const DeviceArray<aclFloat16> a(aValues), b(bValues);
  const DeviceArray<float> bias(std::vector<float>(N, 1)), c(M * N);
  check(ACLRT_LAUNCH_KERNEL(matmul_leakyrelu_custom)(blocks, session.stream, a.address, b.address,
                                                     bias.address, c.address, &tiling));
  check(aclrtSynchronizeStream(session.stream));

  const std::vector<float> results = c.Download();
  int correct = 0;
  for (int i = 0; i < M * N; i++) correct += results[i] == expected(i / N, i % N);
  std::printf("%d of %d results correct\n", correct, M * N);
  return correct != M * N;
}
