#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kf/device_info.hpp"
#include "kf/space.hpp"

namespace kf {

enum class Precision : std::uint8_t { strict, tf32, fast };

struct TemplateRequest {
  std::string operation_json;  ///< The task's `operation`, validated and with its defaults filled in.
  Sizes sizes;
  Precision precision = Precision::strict;
  DeviceInfo device;
};

struct TemplateCandidate {
  std::string name;    ///< Such as "gemm/wgmma".
  std::string source;  ///< Self-contained device code with its //kf lines, in the device's language.
  /// Knob values to try before searching, best first by the template's cost model. A knob that is left out
  /// takes its default.
  std::vector<KnobValues> suggestions;
  /// The cost model's time for each suggestion, or none. With them, the archive can correct the model.
  std::vector<double> expected_us;
};

/// Writes candidates for an operation. They take the same path as any other candidate.
class KernelTemplate {
 public:
  virtual ~KernelTemplate() = default;

  virtual std::string_view name() const = 0;
  /// The most promising candidate first; none if the template does not cover the request. A pure function.
  /// A source that does not vary with the sizes lets one shape's search learn from another's.
  virtual std::vector<TemplateCandidate> generate(const TemplateRequest& request) const = 0;
};

}  // namespace kf
