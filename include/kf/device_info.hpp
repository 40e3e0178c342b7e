#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace kf {

enum class Language : std::uint8_t { cuda, opencl, sycl };

/// Extents in x, y and z.
using Dim3 = std::array<std::int64_t, 3>;

/// What a back end knows of one device. A limit of 0 is unknown.
struct DeviceInfo {
  std::string id;    ///< What `--device` takes, such as "cuda:0".
  std::string name;  ///< The product name.
  std::string uuid;  ///< Tells two cards of one kind apart.
  std::string driver;
  std::string compiler;  ///< Names and versions of every compiler that builds for this device.
  Language language = Language::cuda;
  bool is_cpu = false;
  bool has_f64 = true;
  int arch = 0;                       ///< `ARCH`: 90 for sm_90; 0 outside CUDA.
  int sm_count = 0;                   ///< `SM_COUNT`: multiprocessors or compute units.
  std::int64_t max_shared_bytes = 0;  ///< `MAX_SHARED`: for one block.
  std::int64_t max_threads = 0;       ///< `MAX_THREADS`: in one block.
  Dim3 max_block{};
  Dim3 max_grid{};
  std::int64_t memory_bytes = 0;
  std::int64_t cache_bytes = 0;  ///< The last-level cache.
  double peak_bytes_per_us = 0;  ///< Of the memory bus.
};

}  // namespace kf
