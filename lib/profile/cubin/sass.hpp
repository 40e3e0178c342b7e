#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kf {

/// The kinds of instruction that rules ask about.
enum class SassKind : std::uint8_t {
  other,
  global_load,
  global_store,
  local_access,
  shared_access,
  global_atomic,
  shared_atomic,
  barrier,
  fp64,  ///< Arithmetic, or a conversion to or from a double.
  special_function,
  multiply_add,
  matrix,
  branch,
};

struct SassInstruction {
  SassKind kind = SassKind::other;
  int bytes = 0;       ///< What each thread moves, for a global load or store.
  int loop_depth = 0;  ///< How many backward branches span it.
};

constexpr std::size_t sass_instruction_bytes = 16;

/// Classifies a kernel's machine code. nvdisasm takes longer to start than a whole profile may, and is often
/// not installed. NVIDIA does not document the encoding, so a test holds this to nvdisasm's listing, and
/// Error(missing) is thrown for an architecture outside sm_75 to sm_121.
std::vector<SassInstruction> decode_sass(std::string_view code, int arch);

}  // namespace kf
