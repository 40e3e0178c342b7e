#include "search/rewrite/behaviour.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string>

#include "base/lines.hpp"
#include "task/source/scan.hpp"

namespace kf {
namespace {

enum Axis : std::uint8_t { memory_axis, algorithm_axis, coordination_axis };

/// A cue counts once if any token holds any of its words, whatever the case. A level is reached when its
/// cues weigh 2 together.
struct Cue {
  std::optional<Language> language;  ///< Empty for every language.
  Axis axis;
  int level;
  int weight;
  std::string_view words;
};

constexpr int weight_of_level = 2;

constexpr auto cues = std::to_array<Cue>({
    {{}, memory_axis, 1, 2, "float2 float4 float8 double2 half2 half8 int2 int4 char4 char16"},
    {Language::cuda, memory_axis, 1, 2, "__ldg __ldcs __stcs bfloat162 ld.global"},
    {Language::opencl, memory_axis, 1, 2, "vload vstore"},
    {Language::sycl, memory_axis, 1, 2, "marray group_load group_store"},
    {Language::cuda, memory_axis, 2, 2, "__shared__"},
    {Language::opencl, memory_axis, 2, 2, "__local clk_local_mem_fence"},
    {Language::sycl, memory_axis, 2, 2,
     "local_memory local_accessor local_ptr local_space work_group_static work_group_memory group_barrier"},
    {{}, memory_axis, 3, 2, "prefetch double_buf ping_pong"},
    {Language::cuda, memory_axis, 3, 2, "cp.async cp_async memcpy_async cutensormap"},
    {Language::opencl, memory_axis, 3, 2, "async_work_group"},
    {Language::sycl, memory_axis, 3, 2, "async_work_group device_event"},

    {{}, algorithm_axis, 1, 2, "per_thread per_item fused coarse"},
    {{}, algorithm_axis, 1, 1, "unroll"},
    {{}, algorithm_axis, 1, 1, "fma tile chunk"},
    {{}, algorithm_axis, 2, 2, "online running welford window threshold sliding queue carry segment"},
    {{}, algorithm_axis, 3, 2, "radix bitonic winograd merge_path lookback look_back"},
    {Language::cuda, algorithm_axis, 3, 2, "wgmma wmma mma.sync tiled_mma tiledmma"},
    {Language::opencl, algorithm_axis, 3, 2, "matrix_mad"},
    {Language::sycl, algorithm_axis, 3, 2, "joint_matrix"},

    {Language::cuda, coordination_axis, 1, 2, "__syncthreads bar.sync"},
    {Language::opencl, coordination_axis, 1, 2, "barrier"},
    {Language::sycl, coordination_axis, 1, 2, "barrier"},
    {Language::cuda, coordination_axis, 2, 2, "__shfl __ballot __reduce_ __match_ __any_sync redux.sync"},
    {Language::opencl, coordination_axis, 2, 2, "sub_group_ work_group_reduce work_group_scan"},
    {Language::sycl, coordination_axis, 2, 2,
     "sub_group _over_group _from_group _of_group shift_group permute_group group_broadcast joint_reduce "
     "joint_inclusive joint_exclusive"},
    {{}, coordination_axis, 3, 2, "atomic"},
    {Language::cuda, coordination_axis, 3, 2, "cluster this_grid __threadfence"},
});

/// Each distinct token once, in lower case, one to a line.
std::string vocabulary_of(std::string_view source) {
  const ScannedSource scanned(source);
  std::set<std::string_view> tokens;
  for (const CodeToken& token : scanned.code) tokens.insert(token.text);
  for (const PreprocessorLine& line : scanned.preprocessor) {
    if (!line.include()) tokens.insert(line.tokens.begin(), line.tokens.end());
  }
  std::string vocabulary;
  for (const std::string_view token : tokens) vocabulary.append(token) += '\n';
  return to_lower(vocabulary);
}

bool holds_any_word(std::string_view vocabulary, std::string_view words) {
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    if (mentions(vocabulary, word)) return true;
    words = trim(words.substr(word.size()));
  }
  return false;
}

}  // namespace

Cell classify_kernel(std::string_view source, Language language) {
  const std::string vocabulary = vocabulary_of(source);
  std::array<std::array<int, axis_levels>, axis_names.size()> weights{};
  Cell cell{};
  for (const Cue& cue : cues) {
    if (cue.language.value_or(language) != language || !holds_any_word(vocabulary, cue.words)) continue;
    int& weight = weights.at(cue.axis).at(cue.level);
    weight += cue.weight;
    if (weight >= weight_of_level) cell.at(cue.axis) = std::max(cell.at(cue.axis), cue.level);
  }
  // A barrier that merely serves a shared tile is no choice of its own.
  if (cell[coordination_axis] == 1 && cell[memory_axis] >= 2 &&
      !holds_any_word(vocabulary, "reduc partial scan"))
    cell[coordination_axis] = 0;
  return cell;
}

}  // namespace kf
