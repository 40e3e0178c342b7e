#pragma once

#include "base/files.hpp"
#include "worker/protocol.hpp"

namespace kf {

/// Compiles against a private copy of the job's headers under `scratch`, so that a worker needs no access to
/// the task's folders. The log names them as their #include lines do.
BuildOutput run_build(Compiler& compiler, BuildJob job, const fs::path& blob_folder, const fs::path& scratch);

}  // namespace kf
