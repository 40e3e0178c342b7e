#include "device/cuda/tensor_map.hpp"

#include <fmt/ranges.h>

#include <bit>

namespace kf::cuda {
namespace {

/// Plain copies depend only on the element's width.
CUtensorMapDataType element_type(int bytes) {
  if (bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  if (bytes == 2) return CU_TENSOR_MAP_DATA_TYPE_UINT16;
  return bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32 : CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
}

CUtensorMapSwizzle swizzle_mode(int bytes) {
  if (bytes == 32) return CU_TENSOR_MAP_SWIZZLE_32B;
  if (bytes == 64) return CU_TENSOR_MAP_SWIZZLE_64B;
  return bytes == 128 ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE;
}

}  // namespace

std::string encode_tensor_map(const Driver& driver, CUdeviceptr address, const TensorMapLayout& layout) {
  // The driver counts innermost first, and leaves out the innermost stride.
  const std::vector<cuuint64_t> dims(layout.dims.rbegin(), layout.dims.rend());
  const std::vector<cuuint32_t> box(layout.box.rbegin(), layout.box.rend());
  const std::vector<cuuint32_t> steps(dims.size(), 1);
  std::vector<cuuint64_t> stride_bytes(layout.strides.rbegin(), layout.strides.rend());
  for (cuuint64_t& stride : stride_bytes) stride *= layout.element_bytes;

  CUtensorMap map{};
  driver.check(
      driver.cuTensorMapEncodeTiled(&map, element_type(layout.element_bytes), dims.size(),
                                    std::bit_cast<void*>(address), dims.data(), stride_bytes.data() + 1,
                                    box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                                    swizzle_mode(layout.swizzle_bytes), CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
                                    CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      fmt::format(
          "encode a tensor map of shape({}) and box({}); strides must be multiples of 16 bytes, a box's "
          "sides at most 256, and its rows no wider than the swizzle",
          fmt::join(layout.dims, ", "), fmt::join(layout.box, ", ")));
  return {reinterpret_cast<const char*>(&map), sizeof map};
}

}  // namespace kf::cuda
