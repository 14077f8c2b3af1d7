// The kernels that kernel_cases.py times: the add example, and a product of square matrices.
#include "../examples/kernels/add.cpp"  // NOLINT(bugprone-suspicious-include)
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"

__global__ __aicore__ void product(GM_ADDR aAddr, GM_ADDR bAddr, GM_ADDR cAddr,
                                   TCubeTiling tiling) {
  using Input = MatmulType<TPosition::GM, CubeFormat::ND, half>;
  TPipe pipe;
  Matmul<Input, Input, Input> mm;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
  if (GetBlockIdx() >= tiling.usedCoreNum) return;
  const int down = Ceil(tiling.M, tiling.singleCoreM);
  const int top = GetBlockIdx() % down * tiling.singleCoreM;
  const int left = GetBlockIdx() / down * tiling.singleCoreN;
  GlobalTensor<half> a, b, c;
  a.SetGlobalBuffer((__gm__ half *)aAddr);
  b.SetGlobalBuffer((__gm__ half *)bAddr);
  c.SetGlobalBuffer((__gm__ half *)cAddr);
  mm.SetTensorA(a[top * tiling.Ka]);
  mm.SetTensorB(b[left]);
  mm.SetTail(std::min(tiling.singleCoreM, tiling.M - top),
             std::min(tiling.singleCoreN, tiling.N - left));
  mm.IterateAll(c[top * tiling.N + left]);
  mm.End();
}

extern "C" uint32_t launch_product(uint32_t blocks, void *stream, void *a, void *b, void *c,
                                   int64_t side) {
  matmul_tiling::MultiCoreMatmulTiling planner;
  planner.SetDim(2 * blocks);
  planner.SetShape(side, side, side);
  TCubeTiling tiling;
  if (planner.GetTiling(tiling) != 0) return 1;
  return product<<<blocks, nullptr, stream>>>(a, b, c, tiling);
}
