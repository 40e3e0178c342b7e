#include "search/rewrite/prompter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/lines.hpp"
#include "llm/retrieval.hpp"
#include "search/rewrite/briefing.hpp"
#include "search/rewrite/evolve_blocks.hpp"

namespace kf {
namespace {

constexpr std::size_t most_history_bytes = 6000;
constexpr std::size_t most_note_bytes = 10000;
constexpr std::size_t most_lessons = 6;
constexpr std::size_t longest_contrast = 24000;

std::string spell_time(double time_us) {
  return time_us < 1000 ? fmt::format("{:.4g} us", time_us) : fmt::format("{:.0f} us", time_us);
}

std::string switch_field(bool is_on) {
  return is_on ? "yes" : "";
}

std::string recount(const Rewrite& rewrite) {
  std::string line = fmt::format("- Kernel {}", rewrite.name);
  if (rewrite.plan.parent != nullptr) line += fmt::format(" (from {})", rewrite.plan.parent->name);
  const std::vector<std::string_view> reason = nonblank_lines(rewrite.reason);
  line += rewrite.works() ? fmt::format(": {}.", spell_time(rewrite.time_us))
                          : fmt::format(": {} ({}).", rewrite.outcome(),
                                        reason.empty() ? "" : abbreviate(reason[0], 240));
  return rewrite.idea.empty() ? line + "\n" : fmt::format("{} {}\n", line, rewrite.idea);
}

/// The fastest kernel that is neither shown already nor too long, among those that `is_wanted`.
template <typename Predicate>
const Rewrite* find_relative(const Lineage& lineage, const RewritePlan& plan, const Predicate& is_wanted) {
  const Rewrite* found = nullptr;
  for (const Rewrite* each : lineage.working()) {
    if (each == plan.parent || each == plan.partner || each->source.size() > longest_contrast) continue;
    if (is_wanted(*each) && (found == nullptr || each->time_us < found->time_us)) found = each;
  }
  return found;
}

}  // namespace

std::string recount_history(const Lineage& lineage) {
  std::string attempts;
  std::string lessons;
  std::size_t lesson_count = 0;
  for (const auto& each : std::views::reverse(lineage.all())) {
    if (!each.is_answer() || each.standing == Standing::pending) continue;
    // Old gains outlast old failures.
    if (attempts.size() < (each.is_gain() ? most_history_bytes : most_history_bytes * 2 / 3))
      attempts.insert(0, recount(each));
    if (!each.lesson.empty() && !mentions(lessons, each.lesson) && ++lesson_count <= most_lessons)
      lessons.insert(0, fmt::format("- Lesson: {}\n", each.lesson));
  }
  return std::string(trim(attempts + lessons));
}

Prompter::Prompter(const RewriteSetting& setting, const Lineage& lineage)
    : setting_(setting), lineage_(lineage) {
  const ScreeningRules& rules = setting.rules;
  const bool has_blocks =
      rules.start && has_evolve_blocks(rules.start->source().text, rules.start->source().name);
  const std::string guide = to_lower(to_string(setting.device.language)) + ".md";
  system_ =
      setting.prompts.fill("system.md", {{"task", brief_task(rules.task, setting.shape, rules.start)},
                                         {"hardware", brief_device(setting.device)},
                                         {"language_guide", setting.prompts.fill(guide)},
                                         {"directives", setting.prompts.fill("directives.md")},
                                         {"trials", std::to_string(setting.trials_per_rewrite)},
                                         {"strict", switch_field(rules.forbids_approximations)},
                                         {"evolve_blocks", switch_field(has_blocks)},
                                         {"header_search", switch_field(setting.code_search != nullptr)}});
}

std::string Prompter::advice_text(const Rewrite* version) const {
  return version != nullptr ? version->source : setting_.prompts.fill("advice.md") + "\n";
}

std::string Prompter::show_kernel(const Rewrite* kernel, Detail detail) const {
  if (kernel == nullptr) return {};
  const bool is_full = detail == Detail::full;
  return setting_.prompts.fill("kernel.md",
                               {{"name", kernel->name},
                                {"time", kernel->works() ? spell_time(kernel->time_us) : ""},
                                {"verdict", std::string(kernel->outcome())},
                                {"failure", kernel->works() ? "" : fenced(kernel->reason)},
                                {"idea", kernel->idea},
                                {"source", fenced(kernel->source, to_string(setting_.device.language))},
                                {"trials", is_full ? kernel->trials : ""},
                                {"findings", is_full ? kernel->findings : ""}});
}

std::string Prompter::find_notes(const Rewrite* parent) const {
  if (setting_.retrieval == nullptr) return {};
  const Task& task = setting_.rules.task;
  // Asked apart, since the many words of a kernel would drown the few that name its problem.
  std::vector<std::pair<std::string, std::size_t>> queries{
      {fmt::format("{} {} {}", task.name, task.guidance, task.operation_json), 2}};
  if (parent != nullptr) {
    queries.emplace_back(parent->works() ? parent->findings : parent->reason, 2);
    queries.emplace_back(parent->source, 1);
  }
  std::string notes;
  for (const auto& [query, count] : queries) {
    const std::size_t room = most_note_bytes - std::min(most_note_bytes, notes.size());
    for (const Passage& passage : setting_.retrieval->search(query, count, room)) {
      const std::string note =
          fmt::format("## {} ({})\n\n{}\n\n", passage.title, passage.origin, trim(passage.text));
      if (!mentions(notes, note)) notes += note;
    }
  }
  return std::string(trim(notes));
}

LlmPrompt Prompter::prompt_for(const RewritePlan& plan) const {
  const Rewrite* best = lineage_.fastest();
  PromptFields fields{{"advice", std::string(trim(advice_text(plan.advice)))},
                      {"history", recount_history(lineage_)}};
  if (plan.step == Step::advice) {
    fields["parent"] = show_kernel(best, Detail::full);
    return {system_, {{.text = setting_.prompts.fill("revise.md", fields)}}};
  }
  fields.insert({{"notes", find_notes(plan.parent)},
                 {"parent", show_kernel(plan.parent, Detail::full)},
                 {"partner", show_kernel(plan.partner, Detail::contrast)},
                 {"best_time", best != nullptr ? spell_time(best->time_us) : ""},
                 {std::string(to_string(plan.step)), "yes"},
                 {"hints", switch_field(plan.hints != Cell{})}});
  for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
    if (plan.hints[axis] != 0)
      fields[fmt::format("{}_{}", axis_names[axis], plan.hints[axis] > 0 ? "up" : "down")] = "yes";
  }
  if (plan.parent != nullptr && plan.parent->works()) {
    const double own_us = plan.parent->time_us;
    const auto is_faster = [&](const Rewrite& each) { return each.time_us < own_us; };
    // A near tie teaches nothing.
    const auto is_slower = [&](const Rewrite& each) {
      return each.is_answer() && each.time_us > 1.05 * own_us;
    };
    fields["faster"] = show_kernel(find_relative(lineage_, plan, is_faster), Detail::contrast);
    fields["slower"] = show_kernel(find_relative(lineage_, plan, is_slower), Detail::contrast);
  }
  return {system_, {{.text = setting_.prompts.fill("request.md", fields)}}};
}

}  // namespace kf
