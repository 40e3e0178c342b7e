#include "search/rewrite/dialogue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.hpp"
#include "llm/code_search.hpp"
#include "search/rewrite/advice.hpp"
#include "search/rewrite/briefing.hpp"
#include "search/rewrite/evolve_blocks.hpp"
#include "search/rewrite/islands.hpp"

namespace kf {
namespace {

constexpr int context_format = 1;
constexpr std::size_t most_lookup_rounds = 2;
constexpr std::size_t most_lookups = 6;

/// A context may have been through a folder and an editor, so whatever is amiss in it reads as absent.
class QuestionContext {
 public:
  explicit QuestionContext(const Exchange& exchange)
      : json_(Json::parse(exchange.question.context, nullptr, false)) {
    if (!json_.is_object()) json_ = Json::object();
  }

  std::string text(const char* key) const {
    const auto found = json_.find(key);
    return found != json_.end() && found->is_string() ? found->get<std::string>() : "";
  }
  std::size_t number(const char* key) const {
    const auto found = json_.find(key);
    return found != json_.end() && found->is_number_unsigned() ? found->get<std::size_t>() : 0;
  }
  const Json& json() const { return json_; }

 private:
  Json json_;
};

std::string name_or_nothing(const Rewrite* rewrite) {
  return rewrite != nullptr ? rewrite->name : "";
}

/// Every answer is checked afresh, so this need only tell one problem from another. The less it holds, the
/// more changes of machine, tolerance or kf a search outlives.
std::string name_conversation(const RewriteSetting& setting, std::uint64_t seed) {
  const Task& task = setting.rules.task;
  Json identity{to_string(setting.device.language),
                setting.shape,
                task.operation_json,
                task.guidance,
                task.kernel ? task.kernel->text : "",
                task.reference.kernel ? task.reference.kernel->text : ""};
  for (const Argument& argument : task.arguments) {
    identity.push_back(fmt::format("{} {}", argument.name, traits(argument.type).name));
    for (const Expression& extent : argument.shape) identity.push_back(extent.text());
  }
  if (seed != 0) identity.push_back(seed);
  return conversation_name(task.name, dump(identity));
}

}  // namespace

Dialogue::Dialogue(RewriteSetting setting, RewriteStrategy strategy, std::uint64_t seed)
    : setting_(std::move(setting)),
      strategy_(strategy),
      seed_(seed),
      conversation_(name_conversation(setting_, seed)),
      has_blocks_(setting_.rules.start && has_evolve_blocks(setting_.rules.start->source().text,
                                                            setting_.rules.start->source().name)) {}

Rewrite* Dialogue::add_seed(const std::string& name, const std::string& source) {
  if (lineage_.find(name) != nullptr ||
      !names_by_fingerprint_.try_emplace(fingerprint_source(source), name).second)
    return nullptr;
  Rewrite& seed = lineage_.add(name, {.step = Step::seed});
  seed.source = source;
  seed.cell = classify_kernel(source, setting_.device.language);
  return &seed;
}

Question Dialogue::next_question(std::optional<std::size_t> calls_left) const {
  std::seed_seq seeds{seed_, seed_ >> 32, std::uint64_t{lineage_.all().size()}};
  Random random(seeds);
  std::optional<RewritePlan> plan = plan_advice(lineage_, calls_left);
  if (!plan) {
    plan = strategy_(lineage_, random);
    plan->advice = draw_advice(lineage_, random);
  }
  std::string base = plan->parent != nullptr ? plan->parent->source : "";
  if (plan->step == Step::advice) base = prompter_.advice_text(plan->advice);
  const Json context{{"format", context_format},
                     {"step", to_string(plan->step)},
                     {"parent", name_or_nothing(plan->parent)},
                     {"partner", name_or_nothing(plan->partner)},
                     {"advice", name_or_nothing(plan->advice)},
                     {"island", plan->island},
                     {"base", base}};
  return {conversation_, std::string(to_string(plan->step)), prompter_.prompt_for(*plan), dump(context)};
}

Rewrite& Dialogue::enter(const Exchange& exchange) {
  const QuestionContext context(exchange);
  if (Rewrite* known = lineage_.find(std::to_string(exchange.number))) return *known;
  if (Rewrite* continued = lineage_.find(context.text("continues"));
      continued != nullptr && continued->is_answer())
    return *continued;
  const auto* step = std::ranges::find(step_names.begin() + 1, step_names.end(), context.text("step"));
  const auto kernel_named = [&](const char* key) -> const Rewrite* {
    const Rewrite* found = lineage_.find(context.text(key));
    return found != nullptr && found->is_kernel() ? found : nullptr;
  };
  return lineage_.add(
      std::to_string(exchange.number),
      {.step = step != step_names.end() ? static_cast<Step>(step - step_names.begin()) : Step::rewrite,
       .parent = kernel_named("parent"),
       .partner = kernel_named("partner"),
       .advice = lineage_.find(context.text("advice")),
       .island = static_cast<int>(context.number("island") % island_count)});
}

SourceText Dialogue::source_of(const Rewrite& rewrite) const {
  constexpr auto extensions = std::to_array<std::string_view>({"cu", "cl", "cpp"});
  const Language language = setting_.device.language;
  const std::optional<Candidate>& start = setting_.rules.start;
  return {fmt::format("rewrite-{}.{}", rewrite.name, extensions.at(static_cast<std::size_t>(language))),
          rewrite.source, language, start ? start->source().folder : setting_.rules.task.folder};
}

void Dialogue::take_kernel(Rewrite& rewrite, std::string source, const std::string& base) {
  if (has_blocks_) {
    // The base's knob defaults, which kf may have set outside the blocks, are as good as the user's.
    const auto change = find_change_outside_blocks(setting_.rules.start->source().text, source);
    if (change && (base.empty() || find_change_outside_blocks(base, source))) throw UnusableAnswer(*change);
  }
  const std::string fingerprint = fingerprint_source(source);
  if (!base.empty() && fingerprint == fingerprint_source(base))
    throw UnusableAnswer("the answer is the kernel that it was given, unchanged");
  const auto [known, is_new] = names_by_fingerprint_.try_emplace(fingerprint, rewrite.name);
  if (!is_new) throw UnusableAnswer(fmt::format("the answer repeats kernel {}", known->second));
  rewrite.source = std::move(source);
  rewrite.cell = classify_kernel(rewrite.source, setting_.device.language);
}

Question Dialogue::answer_lookups(const Rewrite& rewrite, const Exchange& exchange,
                                  const std::vector<HeaderLookup>& lookups) const {
  const QuestionContext context(exchange);
  const std::size_t round = context.number("lookups") + 1;
  if (setting_.code_search == nullptr)
    throw UnusableAnswer("the answer asks for headers, but none are offered");
  if (round > most_lookup_rounds)
    throw UnusableAnswer(
        fmt::format("the answer asks for headers again, after {} look-ups", most_lookup_rounds));
  std::string found;
  for (std::size_t index = 0; index < std::min(lookups.size(), most_lookups); ++index) {
    const HeaderLookup& lookup = lookups[index];
    found +=
        fmt::format("{}:\n\n{}\n\n", lookup.text,
                    fenced(lookup.is_search ? setting_.code_search->search(lookup.text)
                                            : setting_.code_search->read(lookup.text, lookup.first_line)));
  }
  found += round < most_lookup_rounds ? "Now answer, or look up once more." : "Now answer with the kernel.";
  Question question = exchange.question;
  question.prompt.messages.push_back({LlmMessage::Role::assistant, exchange.reply.text});
  question.prompt.messages.push_back({LlmMessage::Role::user, found});
  Json continued = context.json();
  continued.update({{"continues", rewrite.name}, {"lookups", round}});
  question.context = dump(continued);
  return question;
}

Dialogue::Reading Dialogue::read(Rewrite& rewrite, const Exchange& exchange) {
  try {
    if (exchange.reply.outcome != LlmOutcome::answered) throw UnusableAnswer(exchange.reply.reason);
    Answer answer = parse_answer(exchange.reply.text);
    rewrite.idea = answer.idea;
    rewrite.lesson = answer.lesson;
    std::string base = QuestionContext(exchange).text("base");
    if (!rewrite.is_kernel()) {
      rewrite.source = revise_advice(base, answer.edits);
      rewrite.standing = Standing::correct;
      return {};
    }
    if (!answer.lookups.empty()) return {.follow_up = answer_lookups(rewrite, exchange, answer.lookups)};
    if (base.empty() && setting_.rules.start) base = setting_.rules.start->source().text;
    if (base.empty() && !answer.edits.empty())
      throw UnusableAnswer("the answer holds edits, but there is no kernel to edit; write a whole file");
    take_kernel(rewrite, answer.edits.empty() ? std::move(answer.source) : apply_edits(base, answer.edits),
                base);
  } catch (const UnusableAnswer& unusable) {
    rewrite.standing = Standing::unusable;
    rewrite.reason = unusable.what();
    return {};
  }
  SourceText source = source_of(rewrite);
  if (std::optional<std::string> refusal = screen_rewrite(source, setting_.rules)) {
    rewrite.standing = Standing::failed;
    rewrite.reason = std::move(*refusal);
    return {};
  }
  return {.kernel = std::move(source)};
}

}  // namespace kf
