#include "device/cuda/tensor_map.hpp"

#include <fmt/ranges.h>

#include <array>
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

CUresult encode_tensor_map(const Driver& driver, CUtensorMap& map, CUdeviceptr address, int element_bytes,
                           std::span<const std::int64_t> dims, std::span<const std::int64_t> strides,
                           std::span<const std::int64_t> box, int swizzle_bytes) {
  // The driver counts innermost first, and leaves out the innermost stride.
  std::array<cuuint64_t, 5> extents{};
  std::array<cuuint64_t, 5> stride_bytes{};
  std::array<cuuint32_t, 5> box_extents{};
  constexpr std::array<cuuint32_t, 5> steps{1, 1, 1, 1, 1};
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const std::size_t outer = dims.size() - 1 - axis;
    extents.at(axis) = dims[outer];
    stride_bytes.at(axis) = strides[outer] * element_bytes;
    box_extents.at(axis) = box[outer];
  }
  return driver.cuTensorMapEncodeTiled(
      &map, element_type(element_bytes), dims.size(), std::bit_cast<void*>(address), extents.data(),
      stride_bytes.data() + 1, box_extents.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      swizzle_mode(swizzle_bytes), CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

std::string encode_tensor_map(const Driver& driver, CUdeviceptr address, const TensorMapLayout& layout) {
  CUtensorMap map{};
  driver.check(
      encode_tensor_map(driver, map, address, layout.element_bytes, layout.dims, layout.strides, layout.box,
                        layout.swizzle_bytes),
      fmt::format(
          "encode a tensor map of shape({}) and box({}); strides must be multiples of 16 bytes, a box's "
          "sides at most 256, and its rows no wider than the swizzle",
          fmt::join(layout.dims, ", "), fmt::join(layout.box, ", ")));
  return {reinterpret_cast<const char*>(&map), sizeof map};
}

}  // namespace kf::cuda
