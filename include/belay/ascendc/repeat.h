// How a vector instruction is told which elements to work on.
#ifndef BELAY_ASCENDC_REPEAT_H
#define BELAY_ASCENDC_REPEAT_H

#include "belay/ascendc/tensor.h"

namespace AscendC {

struct UnaryRepeatParams {
  constexpr UnaryRepeatParams() = default;
  constexpr UnaryRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat,
                              uint16_t srcRepeat)
      : dstBlkStride(dstBlock),
        srcBlkStride(srcBlock),
        dstRepStride(dstRepeat),
        srcRepStride(srcRepeat) {}
  uint16_t dstBlkStride = 1, srcBlkStride = 1, dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
  constexpr BinaryRepeatParams() = default;
  constexpr BinaryRepeatParams(uint8_t dstBlock, uint8_t src0Block, uint8_t src1Block,
                               uint8_t dstRepeat, uint8_t src0Repeat, uint8_t src1Repeat)
      : dstBlkStride(dstBlock),
        src0BlkStride(src0Block),
        src1BlkStride(src1Block),
        dstRepStride(dstRepeat),
        src0RepStride(src0Repeat),
        src1RepStride(src1Repeat) {}
  uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
  uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

struct CopyRepeatParams {
  constexpr CopyRepeatParams() = default;
  constexpr CopyRepeatParams(uint16_t dstBlock, uint16_t srcBlock, uint16_t dstRepeat,
                             uint16_t srcRepeat)
      : dstStride(dstBlock),
        srcStride(srcBlock),
        dstRepeatSize(dstRepeat),
        srcRepeatSize(srcRepeat) {}
  uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { belay_ac_count_with_mask(true); }
inline void SetMaskNorm() { belay_ac_count_with_mask(false); }

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  const belay_ac_extent mask = {BELAY_AC_BITS, 0, {low, high}};
  belay_ac_set_mask(&mask);
}

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
  const belay_ac_extent mask = {BELAY_AC_LANES, 0, {static_cast<uint64_t>(length), 0}};
  belay_ac_set_mask(&mask);
}

inline void ResetMask() { SetVectorMask<half>(UINT64_MAX, UINT64_MAX); }

}  // namespace AscendC

namespace belay {

// A mask as a kernel gives it: a number of lanes, or two words of bits.
class Mask {
 public:
  template <class T, class = std::enable_if_t<std::is_integral<T>::value || std::is_enum<T>::value>>
  Mask(T lanes) : extent_{BELAY_AC_LANES, 0, {static_cast<uint64_t>(lanes), 0}} {}
  Mask(const uint64_t *bits) : extent_{BELAY_AC_BITS, 0, {bits[0], bits[1]}} {}

  belay_ac_extent Repeated(int32_t repeats, bool isSetMask = true) const {
    return {isSetMask ? extent_.form : BELAY_AC_KEPT, repeats, {extent_.mask[0], extent_.mask[1]}};
  }

 private:
  belay_ac_extent extent_;
};

inline belay_ac_extent First(int64_t count) {
  return {BELAY_AC_COUNT, 0, {static_cast<uint64_t>(count), 0}};
}

template <class T>
belay_ac_operand Operand(const AscendC::LocalTensor<T> &tensor, int32_t blockStride = 1,
                         int32_t repeatStride = 8) {
  return {tensor.Place(), TypeOf<T>(), blockStride, repeatStride, nullptr};
}

// The value must outlive the operand.
template <class T>
belay_ac_operand Scalar(const T &value) {
  return {{}, TypeOf<T>(), 0, 0, &value};
}

}  // namespace belay

#define BELAY_DST(tensor, strides) \
  belay::Operand(tensor, (strides).dstBlkStride, (strides).dstRepStride)
#define BELAY_SRC(tensor, strides, n) \
  belay::Operand(tensor, (strides).src##n##BlkStride, (strides).src##n##RepStride)

#endif
