#pragma once

#include <atomic>
#include <functional>

#include "runtime/kernel.hpp"
#include "support/temp_folder.hpp"

namespace kf::test {

DeviceInfo fake_hopper();

/// What the fakes below have seen, and what a search through them finds.
struct Rig {
  /// `args` and `more` are parts of a task file, whose one size is N.
  Rig(const std::string& source, const std::string& args, const std::string& more = "");

  std::unique_ptr<HostedKernel> open(KernelSettings settings = {});
  KnownWinner winner(std::int64_t size, const Json& knobs) const;
  void store(const KnownWinner& found);

  TempFolder folder;
  Warnings warnings;
  Archive archive;
  Task task;
  std::atomic<int> builds = 0;
  std::function<void(Work&)> on_enqueue = [](Work&) {};
  std::function<KernelWorkshop::Tuning(const Sizes&, const std::stop_token&)> on_tune;
};

// Sanitizers bring their own operator new.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool counts_allocations = false;
#else
#define KF_COUNTS_ALLOCATIONS
constexpr bool counts_allocations = true;
#endif

/// How often this thread has called operator new.
std::size_t allocations();

}  // namespace kf::test
