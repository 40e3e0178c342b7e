#include "task/draft.hpp"

#include "base/error.hpp"
#include "engine/engine.hpp"

namespace kf {

Json draft(const fs::path& kernel, const Options& options) {
  const fs::path folder = options.out.empty() ? fs::path() : fs::absolute(options.out).parent_path();
  const std::string text = draft_task(kernel, folder, options.kernel_name);
  if (!options.out.empty()) {
    if (fs::exists(options.out))
      fail_input("{}: the file exists already; remove it, or name another", options.out.string());
    write_file(options.out, text);
  }
  return {{"format", 1}, {"text", text}};
}

}  // namespace kf
