#include "templates/memory/window.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "task/expression.hpp"

namespace kf {
namespace {

/// As in the kernel file: the most loads that a thread may have unrolled.
constexpr double most_window_loads = 256;

class WindowRanker {
 public:
  WindowRanker(const MemoryLayout& layout, const TemplateRequest& request)
      : layout_(layout), request_(request), windows_(layout.operation.windows) {
    for (const MemoryOperation::Window& window : windows_) {
      outputs_ *= evaluate(window.out_extent);
      taps_ *= static_cast<double>(window.size);
    }
    outputs_ *= evaluate(layout.operation.extent(layout.operation.axes_except(layout.operation.axes)));
    out_rows_ = evaluate(windows_[1].out_extent);
  }

  MemoryRanking rank() const {
    MemoryRanking ranking{"window", "memory_window.h"};
    const int threads = static_cast<int>(std::min<std::int64_t>(request_.device.max_threads, 256) / 64 * 64);
    for (const int rows : {1, 2, 4, 8, 16}) {
      for (const int tiles : {1, 2, 4, 8}) {
        if (rows * tiles > 1 && (loads(rows) * tiles > most_window_loads || rows * tiles > 32)) continue;
        if (rows >= 2 * out_rows_) continue;
        // Unrolling only slows a CPU's compiler.
        const double time_us =
            request_.device.is_cpu ? rows * tiles : predict_memory_us(work(rows, tiles), request_.device);
        ranking.by_time_us.emplace(time_us, KnobValues{{"BLOCK_THREADS", threads == 256 ? 256 : 64},
                                                       {"TILE_ROWS", rows},
                                                       {"THREAD_TILES", tiles}});
      }
    }
    return ranking;
  }

 private:
  double evaluate(const std::string& text) const {
    return Expression::parse(text, "window").number(to_bindings(request_.sizes));
  }

  double loads(int rows) const {
    const MemoryOperation::Window& vertical = windows_[1];
    const std::int64_t steps = rows == 1 ? vertical.size : ((rows - 1) * vertical.stride) + vertical.span();
    return static_cast<double>(steps * windows_[0].size * windows_[2].size);
  }

  MemoryWork work(int rows, int tiles) const {
    constexpr int threads = 256;
    const MemoryOperation& operation = layout_.operation;
    const double inputs = evaluate(operation.extent(operation.all_axes()));
    const bool is_weighted = operation.core == "depthwise";
    const double all_loads = tiles * (loads(rows) + (is_weighted ? taps_ : 0));
    const double folds = tiles * rows * (is_weighted ? taps_ : static_cast<double>(windows_[1].size));
    // The first-level cache serves a warp's load in about the time of six instructions.
    return {.bytes = (inputs * layout_.read_bytes) + (outputs_ * layout_.write_bytes),
            .contiguous_bytes = 512,
            .blocks = std::ceil(outputs_ / out_rows_ * std::ceil(out_rows_ / rows) / (threads * tiles)),
            .block_threads = threads,
            .registers = 20 + (rows * tiles) + static_cast<int>(std::min(all_loads / 2, 32.0)),
            .instructions = (tiles * (40 + (rows * 5))) + (all_loads * 6) + folds,
            .round_trips = 1 + (all_loads / 64)};
  }

  const MemoryLayout& layout_;
  const TemplateRequest& request_;
  const std::array<MemoryOperation::Window, 3>& windows_;
  double outputs_ = 1, taps_ = 1, out_rows_ = 1;
};

}  // namespace

std::string window_settings(const MemoryLayout& layout, bool is_quick) {
  const MemoryOperation& operation = layout.operation;
  std::string text = fmt::format("//kf let kf_outer = {}\n//kf let KF_INNER = {}\n",
                                 operation.extent(layout.outer), operation.extent(layout.inner));
  for (std::size_t i = 0; i < operation.windows.size(); ++i) {
    const MemoryOperation::Window& window = operation.windows[i];
    text += fmt::format(
        "//kf let KF_IN_{0} = {1}\n//kf let KF_OUT_{0} = {2}\n//kf let KF_SIZE_{0} = {3}\n"
        "//kf let KF_STRIDE_{0} = {4}\n//kf let KF_PADDING_{0} = {5}\n//kf let KF_DILATION_{0} = {6}\n",
        "DHW"[i], window.extent, window.out_extent, window.size, window.stride, window.padding,
        window.dilation);
  }
  // Half of the 32-bit range is left for indices that step past the end.
  std::string padded = "kf_outer * KF_INNER";
  for (const MemoryOperation::Window& window : operation.windows)
    padded += fmt::format(" * ({} + {})", window.extent, 2 * window.padding);
  return text + fmt::format(
                    "//kf let KF_WIDE_INDEX = {} > 2 ** 30\n#define IS_QUICK {}\n#define IS_MAX {:d}\n"
                    "#define IS_MEAN {:d}\n#define IS_WEIGHTED {:d}\n#define COUNTS_PADDING {:d}\n",
                    padded, is_quick, operation.core == "max", operation.core == "mean",
                    operation.core == "depthwise", operation.counts_padding);
}

std::vector<MemoryRanking> rank_window_kernels(const MemoryLayout& layout, const TemplateRequest& request) {
  if (request.device.language != Language::cuda && request.device.language != Language::opencl) return {};
  return {WindowRanker(layout, request).rank()};
}

}  // namespace kf
