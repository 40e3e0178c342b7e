#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "engine/host_thread.hpp"
#include "engine/options.hpp"
#include "kf/evaluator.hpp"
#include "kf/kernel_template.hpp"
#include "kf/llm_backend.hpp"
#include "kf/search_strategy.hpp"

namespace kf {

/// Factories by name. Safe to share between threads.
template <typename Product, typename... Arguments>
class Registry {
 public:
  using Factory = std::function<std::unique_ptr<Product>(Arguments...)>;

  /// Throws bad_input if the name is taken.
  void add(const std::string& name, Factory factory) {
    const std::scoped_lock lock(mutex_);
    if (!factories_.emplace(name, std::move(factory)).second)
      fail_input("the context already has one named \"{}\"", name);
  }

  /// Null for an unknown name.
  std::unique_ptr<Product> make(const std::string& name, Arguments... arguments) const {
    std::unique_lock lock(mutex_);
    const auto found = factories_.find(name);
    if (found == factories_.end()) return nullptr;
    lock.unlock();  // Entries are never changed or removed.
    return found->second(arguments...);
  }

  std::vector<std::string> names() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    names.reserve(factories_.size());
    for (const auto& entry : factories_) names.push_back(entry.first);
    return names;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Factory> factories_;
};

/// Runs a function on the thread that called kf, and waits for it.
using OnCaller = std::function<void(const std::function<void()>&)>;

/// What a host has added to a context.
struct Plugins {
  Registry<SearchStrategy> strategies;
  Registry<KernelTemplate, const Task&> templates;
  Registry<Evaluator, const OnCaller&> evaluators;
  Registry<LlmBackend, const OnCaller&> models;
};

/// Begins the `model` option that names a host's model.
constexpr std::string_view host_model_prefix = "callback:";

// Call each of these on the thread that called kf.

/// The built-in tuners' and the host's.
std::vector<std::string> strategy_names(const Options& options);
/// The host's strategy of this name, or else a built-in one. Throws bad_input for an unknown name.
std::unique_ptr<SearchStrategy> find_strategy(const Options& options, const std::string& name);
/// The built-in templates if the task has an operation, and then the host's.
std::vector<std::unique_ptr<KernelTemplate>> find_templates(const Options& options, const Task& task);
/// The evaluator that `options.evaluator` names. Without `host`, only the present thread may use it.
std::unique_ptr<Evaluator> make_host_evaluator(const Options& options, HostThread* host);

/// What the constructor of Models takes.
struct ModelChoice {
  LlmOptions llm;  ///< Without the host's models.
  std::vector<std::shared_ptr<LlmBackend>> own;
};
/// Without `host`, only the present thread may use the models. Throws bad_input for an unknown name.
ModelChoice choose_models(const Options& options, HostThread* host);

/// Whether a run with these options may call any of the host's tables.
bool has_plugins(const Options& options);

}  // namespace kf
