#pragma once

#include <map>
#include <string>
#include <vector>

namespace kf::cli {

/// A parsed command line. The library checks the options' values, so that C callers get the same messages.
struct Invocation {
  std::string command;
  std::string subject;  ///< The task, space or kernel file.
  std::string candidate;
  std::map<std::string, std::string> options;
  std::vector<std::string> priors;
  bool no_certify = false;
  bool json = false;
};

/// Returns the exit status.
int run(const Invocation& invocation);
/// Tells the user, in JSON too if that was asked for, and returns `status`.
int report_error(int status, const std::string& message, bool json);

}  // namespace kf::cli
