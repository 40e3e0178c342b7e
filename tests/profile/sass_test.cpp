#include "profile/cubin/sass.hpp"

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <sstream>

#include "kf/error.hpp"
#include "profile/cubin/cubin.hpp"
#include "profile_support.hpp"

namespace kf {
namespace {

SassKind kind_of_mnemonic(const std::string& mnemonic) {
  using enum SassKind;
  static const std::map<SassKind, std::string> mnemonics{{global_load, " LD LDG LDGSTS "},
                                                         {global_store, " ST STG "},
                                                         {local_access, " LDL STL "},
                                                         {shared_access, " LDS LDSM STS "},
                                                         {shared_atomic, " ATOMS "},
                                                         {global_atomic, " ATOM ATOMG RED REDG "},
                                                         {barrier, " BAR "},
                                                         {fp64, " DADD DFMA DMUL DSETP "},
                                                         {special_function, " MUFU "},
                                                         {multiply_add, " FFMA HFMA2 "},
                                                         {branch, " BRA "},
                                                         {matrix, " DMMA HMMA IMMA HGMMA IGMMA QGMMA "}};
  if (mnemonic.starts_with("F2F.") && mentions(mnemonic, "F64")) return fp64;
  for (const auto& [kind, names] : mnemonics) {
    if (mentions(names, " " + mnemonic.substr(0, mnemonic.find('.')) + " ")) return kind;
  }
  return other;
}

int bytes_of_mnemonic(const std::string& mnemonic) {
  for (const auto& [part, bytes] : std::map<std::string, int>{
           {".U8", 1}, {".S8", 1}, {".U16", 2}, {".S16", 2}, {".64", 8}, {".128", 16}}) {
    if (mentions(mnemonic, part)) return bytes;
  }
  return 4;
}

TEST_CASE("the decoder agrees with nvdisasm") {
  // Each line: the architecture, the two words, the mnemonic, and how many instructions a branch goes back.
  std::istringstream listing(read_recorded("instructions.txt"));
  int arch = 0;
  std::array<std::uint64_t, 2> words{};
  std::string mnemonic;
  std::size_t back = 0;
  int count = 0;
  for (; listing >> std::dec >> arch >> std::hex >> words[0] >> words[1] >> mnemonic >> std::dec >> back;
       ++count) {
    INFO("sm_" << arch << " " << mnemonic);
    std::string code((back + 1) * sass_instruction_bytes, '\0');
    code.append(reinterpret_cast<const char*>(words.data()), sizeof words);
    const std::vector<SassInstruction> decoded = decode_sass(code, arch);
    const SassKind kind = decoded.back().kind;
    CHECK(kind == kind_of_mnemonic(mnemonic));
    if (kind == SassKind::global_load || kind == SassKind::global_store)
      CHECK(decoded.back().bytes == bytes_of_mnemonic(mnemonic));
    CHECK(decoded[0].loop_depth == 0);
    CHECK(decoded[1].loop_depth == (back > 0 ? 1 : 0));
  }
  CHECK(count > 500);
}

TEST_CASE("what is not a cubin of a known architecture is refused") {
  CHECK_THROWS_AS(decode_sass(std::string(16, '\0'), 70), Error);
  CHECK_THROWS_AS(decode_sass(std::string(17, '\0'), 90), Error);
  CHECK_THROWS_AS(Cubin("\177ELF"), Error);
  CHECK_THROWS_AS(Cubin(std::string(4096, '\xff')), Error);
}

}  // namespace
}  // namespace kf
