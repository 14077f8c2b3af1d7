// The facts about a chip that tiling needs.
#ifndef BELAY_TILING_PLATFORM_ASCENDC_H
#define BELAY_TILING_PLATFORM_ASCENDC_H

#include <cstdint>

#include "belay/ascendc/abi.h"

namespace fe {

// What a tiling function's context gives for the chip.
struct PlatFormInfos {
  belay_ac_chip chip;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, RESERVED_VERSION };

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const belay_ac_chip &chip) : chip_(chip) {}
  explicit PlatformAscendC(const fe::PlatFormInfos *platform) : chip_(platform->chip) {}

  uint32_t GetCoreNum() const { return chip_.vectors; }
  uint32_t GetCoreNumAic() const { return chip_.cubes; }
  uint32_t GetCoreNumAiv() const { return chip_.vectors; }
  uint32_t GetLibApiWorkSpaceSize() const { return 16U << 20; }

  SocVersion GetSocVersion() const {
    const SocVersion byLine[] = {SocVersion::ASCEND910B, SocVersion::ASCEND910B,
                                 SocVersion::ASCEND310B, SocVersion::ASCEND310P,
                                 SocVersion::ASCEND910,  SocVersion::RESERVED_VERSION};
    return byLine[chip_.line];
  }

  void GetCoreMemSize(CoreMemType type, uint64_t &size) const {
    const belay_ac_space spaces[] = {BELAY_AC_L0A, BELAY_AC_L0B, BELAY_AC_L0C, BELAY_AC_L1,
                                     BELAY_AC_GM,  BELAY_AC_UB,  BELAY_AC_GM};
    size = type == CoreMemType::L2 ? chip_.l2_size : chip_.sizes[spaces[static_cast<int>(type)]];
  }

  // The blocks that a mixed kernel needs for this many slices of vector work.
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    const uint32_t ratio = chip_.is_split && cubes > 0 && vectors > cubes ? vectors / cubes : 1;
    return (slices + ratio - 1) / ratio;
  }

 private:
  belay_ac_chip chip_;
};

class PlatformAscendCManager {
 public:
  // Null for a name that no chip has. The first call that succeeds decides for all later ones.
  static PlatformAscendC *GetInstance(const char *socVersion = nullptr) {
    belay_ac_chip chip;
    if (!belay_ac_describe_chip(socVersion, &chip)) return nullptr;
    static PlatformAscendC instance(chip);
    return &instance;
  }
};

}  // namespace platform_ascendc

#endif
