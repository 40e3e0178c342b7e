#pragma once

#include <string>

#include "command.hpp"
#include "kf/kf.h"

namespace kf::cli {

/// The tools that `kf mcp` offers.
class Toolbox {
 public:
  /// `default_task` may be empty.
  Toolbox(kf_context* context, std::string default_task)
      : context_(context), default_task_(std::move(default_task)) {}

  /// What an agent needs to know before its first call.
  static std::string instructions();
  /// As tools/list gives them.
  Json list() const;
  bool has(const Json& name) const;
  /// The result of tools/call. Bad arguments and failures are results too, so that the agent can mend them.
  Json run(const std::string& name, const Json& arguments, const kf_callbacks& callbacks) const;
  /// Ends the running call at once.
  void abandon() const;

 private:
  void check_arguments(const std::string& name, const Json& arguments) const;
  Json run_checked(const std::string& name, const Json& arguments, const kf_callbacks& callbacks) const;

  kf_context* context_;
  std::string default_task_;
};

}  // namespace kf::cli
