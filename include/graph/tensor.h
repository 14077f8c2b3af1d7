// The one class of the vendor's graph engine that tiling functions take.
#ifndef BELAY_GRAPH_TENSOR_H
#define BELAY_GRAPH_TENSOR_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ge {

class Shape {
 public:
  explicit Shape(const std::vector<int64_t> &dims) : dims_(dims) {}
  std::vector<int64_t> GetDims() const { return dims_; }
  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }

 private:
  std::vector<int64_t> dims_;
};

}  // namespace ge

#endif
