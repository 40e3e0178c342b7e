#include "engine/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/suggest.hpp"

namespace kf {
namespace {

std::vector<std::string> keys_of(OptionSet set) {
  if (set == OptionSet::init) return {"out", "kernel"};
  if (set == OptionSet::export_lock) return {"out", "check", "task"};
  if (set == OptionSet::replay) return {"evaluations", "strategy", "seed", "seeds", "prior", "parallel"};
  std::vector<std::string> keys{"device",          "archive", "trial-timeout",
                                "compile-timeout", "jobs",    "worker-path"};
  if (set == OptionSet::kernel) {
    keys.insert(keys.end(), {"lock", "on-miss", "nearest", "host-memory", "time", "evaluations", "strategy",
                             "seed", "no-certify"});
    return keys;
  }
  if (set == OptionSet::optimize) keys.insert(keys.end(), {"lock", "missed"});
  if (set != OptionSet::context) keys.emplace_back("out");
  if (set == OptionSet::check) keys.emplace_back("check-seed");
  if (set == OptionSet::optimize)
    keys.insert(keys.end(), {"time", "evaluations", "strategy", "seed", "no-certify"});
  return keys;
}

/// One option's value, read in the ways that options are written. A command line gives numbers as text.
class OptionValue {
 public:
  OptionValue(std::string key, const Json& value) : key_(std::move(key)), value_(value) {}

  std::string text() const {
    if (!value_.is_string() || value_.get<std::string>().empty()) refuse("text that is not empty");
    return value_.get<std::string>();
  }

  std::vector<fs::path> paths() const {
    std::vector<fs::path> list;
    for (const Json& item : value_) list.emplace_back(OptionValue(key_, item).text());
    return list;
  }

  bool flag() const {
    if (!value_.is_boolean()) refuse("true or false");
    return value_.get<bool>();
  }

  std::uint64_t whole(std::uint64_t least) const {
    const std::string digits = as_written();
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (error != std::errc() || *end != '\0' || number < least)
      refuse(fmt::format("a whole number of at least {}", least));
    return number;
  }

  double seconds() const {
    static const std::map<std::string, double, std::less<>> units{{"", 1},   {"s", 1},    {"ms", 1e-3},
                                                                  {"m", 60}, {"min", 60}, {"h", 3600}};
    const std::string written = as_written();
    double number = 0;
    const auto [end, error] = std::from_chars(written.data(), written.data() + written.size(), number);
    const auto unit = units.find(std::string_view(*end == ' ' ? end + 1 : end));
    if (error != std::errc() || unit == units.end() || !std::isfinite(number) || number <= 0) {
      refuse("a positive duration, such as 500ms, 30s, 5m or 1h");
    }
    return number * unit->second;
  }

 private:
  std::string as_written() const { return value_.is_string() ? value_.get<std::string>() : dump(value_); }
  [[noreturn]] void refuse(std::string_view wanted) const {
    fail_input("option {}: expected {}, not {}", key_, wanted, dump(value_));
  }

  std::string key_;
  const Json& value_;
};

void apply_option(const std::string& key, const OptionValue& value, Options& options) {
  constexpr std::uint64_t most_jobs = 1024;
  if (key == "time") options.time_s = value.seconds();
  if (key == "evaluations") options.evaluations = value.whole(1);
  if (key == "strategy") options.strategy = value.text();
  if (key == "seed") options.seed = value.whole(0);
  if (key == "check-seed") options.check_seed = value.whole(0);
  if (key == "device") options.device = value.text();
  if (key == "lock") options.lock = value.text();
  if (key == "missed") options.tunes_missed = value.flag();
  if (key == "on-miss") options.on_miss = value.text();
  if (key == "nearest") options.takes_nearest = value.flag();
  if (key == "host-memory") options.host_memory = value.flag();
  if (key == "check") options.checks_lock = value.flag();
  if (key == "task") options.locked_task = value.text();
  if (key == "archive") options.archive = value.text();
  if (key == "out") options.out = value.text();
  if (key == "worker-path") options.worker_path = value.text();
  if (key == "trial-timeout") options.limits = {value.seconds(), options.limits.compile_s, true};
  if (key == "compile-timeout") options.limits.compile_s = value.seconds();
  if (key == "jobs") options.jobs = std::min(value.whole(1), most_jobs);
  if (key == "no-certify") options.certify = !value.flag();
  if (key == "kernel") options.kernel_name = value.text();
  if (key == "seeds") options.seeds = value.whole(1);
  if (key == "parallel") options.parallel = value.whole(1);
  if (key == "prior") options.priors = value.paths();
}

Json parse_object(std::string_view text) {
  try {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > 8) fail_input("options: the JSON is nested too deeply");
      return true;
    };
    Json json = Json::parse(text, limit_depth, true, true);
    if (!json.is_object()) fail_input("options: expected a JSON object, not {}", json.type_name());
    return json;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail_input("options: not JSON: {}", message.substr(message.find(' ') + 1));
  }
}

}  // namespace

Options parse_options(std::string_view json, OptionSet set, Options defaults) {
  if (json.empty()) return defaults;
  const std::vector<std::string> known = keys_of(set);
  const Json given = parse_object(json);
  for (const auto& item : given.items()) {
    std::string key = item.key();
    std::ranges::replace(key, '_', '-');
    if (std::ranges::find(known, key) == known.end())
      fail_input("unknown option \"{}\"{}", item.key(), suggest(key, known));
    if (!item.value().is_null()) apply_option(key, OptionValue(key, item.value()), defaults);
  }
  return defaults;
}

}  // namespace kf
