// c = LeakyReLU(a x b + bias), as a mixed kernel: each block has a cube core and two vector cores.
// M and N are multiples of the tiling's baseM and baseN.
#include "kernel_operator.h"
#include "lib/matmul_intf.h"

using namespace AscendC;

using Input = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Output = MatmulType<TPosition::VECIN, CubeFormat::ND, float>;
using Bias = MatmulType<TPosition::GM, CubeFormat::ND, float>;

extern "C" __global__ __aicore__ void matmul_leakyrelu_custom(GM_ADDR aAddr, GM_ADDR bAddr,
                                                              GM_ADDR biasAddr, GM_ADDR cAddr,
                                                              TCubeTiling tiling) {
  TPipe pipe;
  Matmul<Input, Input, Output, Bias> product;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &tiling);

  const int core = GetBlockIdx(), down = Ceil(tiling.M, tiling.singleCoreM);
  if (core >= tiling.usedCoreNum) return;
  const int top = core % down * tiling.singleCoreM, left = core / down * tiling.singleCoreN;
  const int rows = tiling.M - top < tiling.singleCoreM ? tiling.M - top : tiling.singleCoreM;
  const int columns = tiling.N - left < tiling.singleCoreN ? tiling.N - left : tiling.singleCoreN;
  GlobalTensor<half> a, b;
  GlobalTensor<float> bias, c;
  a.SetGlobalBuffer((__gm__ half *)aAddr, tiling.M * tiling.Ka);
  b.SetGlobalBuffer((__gm__ half *)bAddr, tiling.Kb * tiling.N);
  bias.SetGlobalBuffer((__gm__ float *)biasAddr, tiling.N);
  c.SetGlobalBuffer((__gm__ float *)cAddr, tiling.M * tiling.N);
  TQue<TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, tiling.baseM * tiling.baseN * sizeof(float));

  product.SetTensorA(a[top * tiling.Ka]);
  product.SetTensorB(b[left]);
  product.SetBias(bias[left]);
  product.SetTail(rows, columns);
  for (int step = 0; product.Iterate(); step++) {
    LocalTensor<float> tile = queue.AllocTensor<float>();
    product.GetTensorC(tile, 0, true);
    LeakyRelu(tile, tile, 0.125F, tiling.baseM * tiling.baseN);
    queue.EnQue(tile);

    tile = queue.DeQue<float>();
    const int row = top + step % (rows / tiling.baseM) * tiling.baseM;
    const int column = left + step / (rows / tiling.baseM) * tiling.baseN;
    const DataCopyParams layout(tiling.baseM, tiling.baseN / 8, 0, (tiling.N - tiling.baseN) / 8);
    DataCopy(c[row * tiling.N + column], tile, layout);
    queue.FreeTensor(tile);
  }
  product.End();
}
