#pragma once

#include <sys/types.h>

// How a worker process ends. Never call these in a host application.
namespace kf {

/// Starts a thread that kills this process's group once `host` ends or closes the channel.
void die_with_host(pid_t host);

/// Makes fatal signals print crash_mark and their cause. Call it again after loading a driver, since LLVM
/// installs handlers of its own.
void report_crashes();

}  // namespace kf
