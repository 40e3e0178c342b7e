#include "device/cuda/ptx.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/lines.hpp"

namespace kf::cuda {
namespace {

/// From ".param .u64 .ptr .align 1 name" or ".param .align 8 .b8 name[24]".
KernelParameter read_parameter(std::string_view line) {
  using Kind = KernelParameter::Kind;
  if (const std::size_t bracket = line.find('['); bracket != std::string_view::npos) {
    return {Kind::unknown, std::stoul(std::string(line.substr(bracket + 1)))};
  }
  const std::string_view type = line.substr(line.find('.', 1) + 1);
  const std::size_t bytes = std::stoul(std::string(type.substr(1, 3))) / 8;
  if (type[0] == 'f') return {Kind::real, bytes};
  if (type[0] == 'b') return {Kind::unknown, bytes};
  return {bytes == 8 ? Kind::word : Kind::integer, bytes};
}

/// From ".visible .global .align 4 .b8 name[16] = {...};".
std::string_view declared_name(std::string_view line) {
  line = line.substr(0, line.find_first_of("[=;"));
  line = line.substr(0, line.find_last_not_of(' ') + 1);
  return line.substr(line.rfind(' ') + 1);
}

bool declares_global(std::string_view line) {
  return line.starts_with(".global ") || line.starts_with(".visible .global ") ||
         line.starts_with(".weak .global ") || line.starts_with(".common .global ");
}

void note_shortcuts(std::string_view line, std::set<std::string>& shortcuts) {
  if (mentions(line, ".tf32")) shortcuts.insert("tf32");
  if (mentions(line, "tanh.approx")) shortcuts.insert("tanh.approx");
  if (!mentions(line, "cvt.r")) return;
  for (const std::string type : {"f16", "bf16", "e4m3", "e5m2"}) {
    if (mentions(line, "." + type + ".f") || mentions(line, "." + type + "x2.f")) shortcuts.insert(type);
  }
}

}  // namespace

void read_ptx(std::string_view ptx, BuildOutput& output) {
  std::set<std::string> shortcuts;
  std::string_view entry;  // The kernel whose parameter list is open.
  for (const std::string_view line : nonblank_lines(ptx)) {
    if (line.starts_with("//")) continue;
    if (const std::size_t at = line.find(".entry "); at != std::string_view::npos && line.ends_with('(')) {
      entry = line.substr(at + 7, line.size() - at - 8);
    } else if (!entry.empty() && line.starts_with(".param ")) {
      for (KernelSignature& kernel : output.kernels) {
        if (kernel.symbol == entry) kernel.parameters.push_back(read_parameter(line));
      }
    } else {
      entry = {};
      if (declares_global(line)) output.globals.emplace_back(declared_name(line));
      note_shortcuts(line, shortcuts);
    }
  }
  output.shortcuts.assign(shortcuts.begin(), shortcuts.end());
}

std::string pointer_target(std::string_view ptx, const std::string& variable) {
  const std::string opening = " " + variable + " = ";
  const std::size_t at = ptx.find(opening);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = ptx.substr(at + opening.size());
  return std::string(rest.substr(0, rest.find(';')));
}

}  // namespace kf::cuda
