#include "llm/exchange_folder.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "llm/answer_text.hpp"
#include "llm/exchange_json.hpp"

namespace kf {
namespace {

constexpr std::size_t largest_record = std::size_t{64} << 20;

/// Empty unless `id` ends in a dash and a number.
std::string conversation_of(const std::string& id) {
  const std::size_t dash = id.find_last_not_of("0123456789");
  return dash != std::string::npos && dash + 1 < id.size() && id[dash] == '-' ? id.substr(0, dash) : "";
}

}  // namespace

bool ExchangeFolder::holds(const std::string& id) const {
  std::error_code ignored;
  return fs::exists(record_file(id), ignored) || fs::exists(answer_file(id), ignored);
}

void ExchangeFolder::write_question(const Exchange& exchange) const {
  // The record comes first, so that no answer is ever written to a question that a later run cannot place.
  write_file(record_file(exchange.id()), dump(exchange_to_json(exchange), 1) + "\n");
  write_file(prompt_file(exchange.id()), prompt_as_text(exchange.question.prompt));
}

void ExchangeFolder::write_answer(const Exchange& exchange) const {
  write_file(answer_file(exchange.id()), exchange.reply.text);
}

std::vector<std::string> ExchangeFolder::ids() const {
  std::vector<std::string> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    if (entry.path().extension() == ".json" && entry.is_regular_file(ignored))
      found.push_back(entry.path().stem().string());
  }
  return found;
}

std::vector<std::string> ExchangeFolder::conversations() const {
  std::set<std::string> names;
  for (const std::string& id : ids()) names.insert(conversation_of(id));
  names.erase("");
  return {names.begin(), names.end()};
}

std::vector<Exchange> ExchangeFolder::questions(const std::string& conversation, Warnings& warnings) const {
  std::vector<Exchange> exchanges;
  for (const std::string& id : ids()) {
    if (conversation_of(id) != conversation) continue;
    const std::string origin = record_file(id).string();
    try {
      Exchange exchange = parse_exchange(read_text(origin, largest_record), origin);
      if (exchange.id() != id) fail_input("{}: this is the record of {}", origin, abbreviate(exchange.id()));
      exchanges.push_back(std::move(exchange));
    } catch (const Error& error) {
      warnings.add(fmt::format("{}; the file is ignored", error.what()));
    }
  }
  std::ranges::sort(exchanges, {}, &Exchange::number);
  return exchanges;
}

std::optional<LlmReply> ExchangeFolder::read_answer(const std::string& id) const {
  const fs::path file = answer_file(id);
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return std::nullopt;
  try {
    return LlmReply{.text = read_text(file, largest_answer)};
  } catch (const Error& error) {
    return LlmReply{.outcome = LlmOutcome::unusable, .reason = error.what()};
  }
}

}  // namespace kf
