#include "device/sycl/spirv.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <set>
#include <span>

namespace kf::sycl {
namespace {

using Words = std::span<const std::uint32_t>;

// From the SPIR-V specification.
constexpr std::size_t header_words = 5;
constexpr std::uint32_t op_extended_import = 11;
constexpr std::uint32_t op_extended = 12;
constexpr std::uint32_t op_type_float = 22;
constexpr std::uint32_t op_variable = 59;
constexpr std::uint32_t op_decorate = 71;
constexpr std::uint32_t op_convert_to_bf16 = 6116;
constexpr std::uint32_t op_round_to_tf32 = 6426;
constexpr std::uint32_t storage_cross_workgroup = 5;
constexpr std::uint32_t decoration_constant = 22;

// The OpenCL.std instructions half_cos to half_tan, and then native_cos to native_tan.
constexpr std::uint32_t first_approximation = 67;
constexpr std::array approximated{"cos",   "divide", "exp",   "exp2",  "exp10", "log",  "log2",
                                  "log10", "powr",   "recip", "rsqrt", "sin",   "sqrt", "tan"};

std::string_view text_in(Words words) {
  const auto* letters = reinterpret_cast<const char*>(words.data());
  return {letters, ::strnlen(letters, words.size_bytes())};
}

class SpirvReader {
 public:
  void read(std::uint32_t opcode, Words operands) {
    if (operands.size() < 2) return;
    if (opcode == op_extended_import && text_in(operands.subspan(1)) == "OpenCL.std") math_set_ = operands[0];
    if (opcode == op_extended && operands.size() >= 4 && operands[2] == math_set_) note_math(operands[3]);
    if (opcode == op_type_float && operands[1] == 16) shortcuts_.insert(operands.size() > 2 ? "bf16" : "f16");
    if (opcode == op_convert_to_bf16) shortcuts_.insert("bf16");
    if (opcode == op_round_to_tf32) shortcuts_.insert("tf32");
    if (opcode == op_decorate && operands[1] == decoration_constant) constants_.insert(operands[0]);
    if (opcode == op_variable && operands.size() >= 3 && operands[2] == storage_cross_workgroup)
      globals_.insert(operands[1]);
  }

  SpirvFacts facts() const {
    return {{shortcuts_.begin(), shortcuts_.end()}, !std::ranges::includes(constants_, globals_)};
  }

 private:
  void note_math(std::uint32_t instruction) {
    const std::size_t index = instruction - first_approximation;
    if (index >= 2 * approximated.size()) return;
    shortcuts_.insert(std::string(index < approximated.size() ? "sycl::half_precision::" : "sycl::native::") +
                      approximated[index % approximated.size()]);
  }

  std::uint32_t math_set_ = 0;
  std::set<std::string> shortcuts_;
  std::set<std::uint32_t> globals_, constants_;
};

}  // namespace

SpirvFacts read_spirv(std::string_view module) {
  std::vector<std::uint32_t> words(module.size() / sizeof(std::uint32_t));
  if (words.size() <= header_words) return {};
  std::memcpy(words.data(), module.data(), Words(words).size_bytes());
  SpirvReader reader;
  for (Words rest = Words(words).subspan(header_words); !rest.empty();) {
    const std::size_t length = rest[0] >> 16;
    if (length == 0 || length > rest.size()) break;
    reader.read(rest[0] & 0xffff, rest.subspan(1, length - 1));
    rest = rest.subspan(length);
  }
  return reader.facts();
}

}  // namespace kf::sycl
