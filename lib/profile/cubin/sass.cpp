#include "profile/cubin/sass.hpp"

#include <array>
#include <map>

#include "profile/cubin/bytes.hpp"

namespace kf {
namespace {

struct SassWord {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  /// The three bits above these say only where the operands come from.
  int opcode() const { return static_cast<int>(low & 0x1ff); }
  int high_bits(int first, int count) const {
    return static_cast<int>((high >> (first - 64)) & ((1U << count) - 1));
  }
};

constexpr int async_copy_opcode = 0x1ae;

SassKind kind_of(const SassWord& word, int arch) {
  using enum SassKind;
  switch (word.opcode()) {
    case 0x180:  // LD
    case 0x181:  // LDG
    case async_copy_opcode:
      return global_load;
    case 0x185:  // ST
    case 0x186:  // STG
      return global_store;
    case 0x183:  // LDL
    case 0x187:  // STL
      return local_access;
    case 0x03b:  // LDSM
    case 0x184:  // LDS
    case 0x188:  // STS
      return shared_access;
    case 0x18a:  // ATOM
    case 0x18b:
    case 0x1a2:
    case 0x1a3:  // ATOMG
    case 0x1a8:
    case 0x1a9:
    case 0x18e:  // RED
    case 0x1a6:
      return global_atomic;
    case 0x18c:  // ATOMS
    case 0x18d:
      return shared_atomic;
    case 0x11d:  // BAR
      return barrier;
    case 0x028:  // DMUL
    case 0x029:  // DADD
    case 0x02a:  // DSETP
    case 0x02b:  // DFMA
    case 0x110:  // F2F with a 64-bit side
      return fp64;
    case 0x108:  // MUFU
      return special_function;
    case 0x023:  // FFMA
    case 0x031:  // HFMA2
      return multiply_add;
    case 0x035:  // HFMA2.MMA, whose code Blackwell gave to IADD
      return arch < 100 ? multiply_add : other;
    case 0x037:  // IMMA
    case 0x03c:  // HMMA
    case 0x03f:  // DMMA
    case 0x1f0:  // HGMMA
    case 0x1f1:  // IGMMA
    case 0x1f3:  // QGMMA
      return matrix;
    case 0x147:  // BRA
      return branch;
    default:
      return other;
  }
}

int access_bytes(const SassWord& word, int arch) {
  if (word.opcode() == async_copy_opcode && arch >= 100) return 4 << word.high_bits(74, 2);
  constexpr std::array widths{1, 1, 2, 2, 4, 8, 16, 16};
  return widths.at(word.high_bits(73, 3));
}

/// In instructions, from the one after the branch.
std::int64_t branch_distance(const SassWord& word, int arch) {
  const std::int64_t upper = static_cast<std::int64_t>((word.high << 46) | (word.low >> 18)) >> 16;
  const std::int64_t quads =
      arch >= 90 ? (upper * 256) + static_cast<std::int64_t>((word.low >> 16) & 0xff) : upper;
  return quads / 4;
}

}  // namespace

std::vector<SassInstruction> decode_sass(std::string_view code, int arch) {
  if (arch < 75 || arch > 121) fail_missing("kf does not read the machine code of sm_{}", arch);
  std::vector<SassInstruction> instructions;
  std::map<std::int64_t, std::int64_t> loops;  // A `continue` is a second branch to the same start.
  for (ByteReader reader(code); !reader.is_done();) {
    const auto word = reader.read<SassWord>();
    const std::int64_t index = std::ssize(instructions);
    SassInstruction& instruction = instructions.emplace_back(SassInstruction{kind_of(word, arch)});
    if (instruction.kind == SassKind::global_load || instruction.kind == SassKind::global_store)
      instruction.bytes = access_bytes(word, arch);
    if (instruction.kind != SassKind::branch) continue;
    if (const std::int64_t start = index + 1 + branch_distance(word, arch); start >= 0 && start < index)
      loops[start] = index;
  }
  for (const auto& [first, last] : loops) {
    for (std::int64_t index = first; index <= last; ++index) ++instructions[index].loop_depth;
  }
  return instructions;
}

}  // namespace kf
