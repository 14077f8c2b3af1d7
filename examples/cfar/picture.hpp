// A colour picture that can be saved as a BMP file.
#ifndef BELAY_EXAMPLES_CFAR_PICTURE_HPP
#define BELAY_EXAMPLES_CFAR_PICTURE_HPP

#include <cmath>
#include <cstdint>
#include <fstream>
#include <vector>

struct Colour {
  uint8_t red, green, blue;
};

class Picture {
 public:
  Picture(int width, int height) : width_(width), height_(height), pixels_(width * height) {}

  // y counts up from the bottom. A point outside is ignored.
  void set(int x, int y, Colour colour) {
    if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
    pixels_[y * width_ + x] = colour.red << 16 | colour.green << 8 | colour.blue;
  }

  void ring(int x, int y, int radius, Colour colour) {
    for (int dy = -radius - 1; dy <= radius + 1; dy++) {
      for (int dx = -radius - 1; dx <= radius + 1; dx++) {
        if (std::abs(std::hypot(dx, dy) - radius) < 1) set(x + dx, y + dy, colour);
      }
    }
  }

  // The format is little-endian, like every machine that Belay runs on.
  bool save(const char *path) const {
    const uint32_t start = 54, bytes = 4 * pixels_.size(), width = width_, height = height_;
    const uint32_t one_plane_of_32_bits = 1 | 32 << 16;
    const uint32_t header[13] = {start + bytes, 0, start, 40, width, height, one_plane_of_32_bits};
    std::ofstream file(path, std::ios::binary);
    file << "BM";
    file.write(reinterpret_cast<const char *>(header), sizeof header);
    file.write(reinterpret_cast<const char *>(pixels_.data()), bytes);
    file.close();
    return file.good();
  }

 private:
  int width_, height_;
  std::vector<uint32_t> pixels_;
};

#endif
