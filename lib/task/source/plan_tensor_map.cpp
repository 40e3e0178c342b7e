#include <fmt/ranges.h>

#include "base/error.hpp"
#include "task/scalar.hpp"
#include "task/source/planner.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

// The limits of cuTensorMapEncodeTiled.
constexpr std::int64_t max_box_extent = 256;
constexpr std::int64_t tensor_map_alignment = 16;

std::vector<std::int64_t> evaluate_extents(const std::vector<Expression>& extents, const Bindings& bindings,
                                           std::int64_t least) {
  std::vector<std::int64_t> values;
  values.reserve(extents.size());
  for (const Expression& extent : extents) values.push_back(evaluate_count(extent, bindings, least));
  return values;
}

std::vector<std::int64_t> dense_strides(const std::vector<std::int64_t>& dims) {
  std::vector<std::int64_t> strides(dims.size(), 1);
  for (std::size_t axis = dims.size() - 1; axis > 0; --axis) {
    if (__builtin_mul_overflow(strides[axis], dims[axis], &strides[axis - 1]))
      fail_input("the shape overflows 64 bits");
  }
  return strides;
}

void check_view(const TensorMapPlan& map, const BufferSpec& buffer) {
  if (map.strides.size() != map.dims.size() || map.strides.back() != 1) {
    fail_input("strides(...) needs one stride for each of {} axes, and the last is 1", map.dims.size());
  }
  double last_element = 0;
  for (std::size_t axis = 0; axis < map.dims.size(); ++axis) {
    if (map.dims[axis] == 0) fail_input("a tensor map cannot view an empty tensor");
    last_element += static_cast<double>(map.dims[axis] - 1) * static_cast<double>(map.strides[axis]);
    if (axis + 1 < map.dims.size() &&
        map.strides[axis] % (tensor_map_alignment / traits(map.type).bytes) != 0) {
      fail_input(
          "a stride of {} {} elements is not a multiple of {} bytes; rule such sizes out with `require`",
          map.strides[axis], traits(map.type).name, tensor_map_alignment);
    }
  }
  if (last_element >= static_cast<double>(buffer.count())) {
    fail_input("shape ({}) with strides ({}) reaches beyond the {} elements of {}", fmt::join(map.dims, ", "),
               fmt::join(map.strides, ", "), buffer.count(), buffer.name);
  }
}

void check_box(const TensorMapPlan& map) {
  if (map.box.size() != map.dims.size()) {
    fail_input("box(...) has {} extents, but the tensor has {} axes", map.box.size(), map.dims.size());
  }
  for (const std::int64_t extent : map.box) {
    if (extent > max_box_extent)
      fail_input("a box extent of {} exceeds the limit of {}", extent, max_box_extent);
  }
  const std::int64_t row_bytes = map.box.back() * traits(map.type).bytes;
  if (row_bytes % tensor_map_alignment != 0) {
    fail_input("the box's last extent takes {} bytes, which is not a multiple of {}", row_bytes,
               tensor_map_alignment);
  }
  if (map.swizzle_bytes != 0 && row_bytes > map.swizzle_bytes) {
    fail_input("the box's last extent takes {} bytes, more than the swizzle's {}", row_bytes,
               map.swizzle_bytes);
  }
}

}  // namespace

TensorMapPlan plan_tensor_map(const TensorMapDirective& directive, const BufferSpec& buffer,
                              const Bindings& bindings) {
  TensorMapPlan map;
  map.name = directive.name;
  map.buffer = buffer.name;
  map.type = buffer.type;
  map.dims = directive.shape.empty() ? buffer.dims : evaluate_extents(directive.shape, bindings, 0);
  map.strides =
      directive.strides.empty() ? dense_strides(map.dims) : evaluate_extents(directive.strides, bindings, 0);
  if (map.strides.size() + 1 == map.dims.size()) map.strides.push_back(1);
  map.box = evaluate_extents(directive.box, bindings, 1);
  const std::int64_t swizzle = directive.swizzle ? directive.swizzle->integer(bindings) : 0;
  if (!has_item(std::array{0, 32, 64, 128}, swizzle))
    fail_input("swizzle takes 0, 32, 64 or 128, not {}", swizzle);
  map.swizzle_bytes = static_cast<int>(swizzle);
  check_view(map, buffer);
  check_box(map);
  return map;
}

}  // namespace kf
