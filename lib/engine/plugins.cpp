#include "engine/plugins.hpp"

#include <algorithm>
#include <thread>

#include "base/suggest.hpp"
#include "search/strategies.hpp"
#include "templates/builtin.hpp"

namespace kf {
namespace {

const Plugins& plugins_of(const Options& options) {
  static const Plugins none;
  return options.plugins ? *options.plugins : none;
}

OnCaller on_present_thread(HostThread* host) {
  return [host, caller = std::this_thread::get_id()](const std::function<void()>& callback) {
    if (std::this_thread::get_id() == caller) return callback();
    if (host == nullptr) fail_internal("a host's callback was needed on another thread");
    host->call(callback);
  };
}

[[noreturn]] void refuse_plugin_name(std::string_view kind, std::string_view name,
                                     const std::vector<std::string>& known) {
  if (!known.empty()) fail_input("unknown {} \"{}\"{}", kind, name, suggest(name, known));
  fail_input("unknown {0} \"{1}\"; a host adds one with kf_context_add_{0}", kind, name);
}

}  // namespace

std::vector<std::string> strategy_names(const Options& options) {
  std::vector<std::string> names = strategy_names();
  std::ranges::move(plugins_of(options).strategies.names(), std::back_inserter(names));
  return names;
}

std::unique_ptr<SearchStrategy> find_strategy(const Options& options, const std::string& name) {
  if (auto strategy = plugins_of(options).strategies.make(name)) return strategy;
  const std::vector<std::string> known = strategy_names(options);
  if (!name.empty() && std::ranges::find(known, name) == known.end())
    refuse_plugin_name("strategy", name, known);
  return make_strategy(name);
}

std::vector<std::unique_ptr<KernelTemplate>> find_templates(const Options& options, const Task& task) {
  std::vector<std::unique_ptr<KernelTemplate>> all;
  if (!task.operation_json.empty()) all = builtin_templates();
  const auto& added = plugins_of(options).templates;
  for (const std::string& name : added.names()) all.push_back(added.make(name, task));
  return all;
}

std::unique_ptr<Evaluator> make_host_evaluator(const Options& options, HostThread* host) {
  const auto& added = plugins_of(options).evaluators;
  if (auto evaluator = added.make(options.evaluator, on_present_thread(host))) return evaluator;
  refuse_plugin_name("evaluator", options.evaluator, added.names());
}

ModelChoice choose_models(const Options& options, HostThread* host) {
  const auto& added = plugins_of(options).models;
  ModelChoice choice{options.llm};
  choice.llm.models.clear();
  for (const std::string& spec : options.llm.models) {
    if (!spec.starts_with(host_model_prefix)) {
      choice.llm.models.push_back(spec);
      continue;
    }
    const std::string name = spec.substr(host_model_prefix.size());
    if (!choice.own.emplace_back(added.make(name, on_present_thread(host))))
      refuse_plugin_name("model", name, added.names());
  }
  return choice;
}

bool has_plugins(const Options& options) {
  const Plugins& added = plugins_of(options);
  return !added.strategies.names().empty() || !added.templates.names().empty() ||
         !added.evaluators.names().empty() || !added.models.names().empty();
}

}  // namespace kf
