#include "device/cuda/compilers.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/lines.hpp"

namespace kf::cuda {
namespace {

/// An error that the kernel asks for, or that arises after parsing, is the same under nvcc.
bool nvcc_may_succeed(std::string_view log) {
  if (mentions(log, "open source file")) return true;
  return !mentions(log, "#error directive") && !mentions(log, "static assertion failed") &&
         !mentions(log, "ptxas ");
}

/// One line, which opens the log of a build that fell back to nvcc.
std::string why_nvrtc_failed(std::string_view log) {
  const std::vector<std::string_view> lines = nonblank_lines(log);
  const auto error =
      std::ranges::find_if(lines, [](std::string_view line) { return mentions(line, "error"); });
  return fmt::format("NVRTC stopped at {}\n", error != lines.end() ? *error : "this file");
}

class ChoosingCompiler final : public Compiler {
 public:
  explicit ChoosingCompiler(fs::path scratch) : scratch_(std::move(scratch)) {}

  BuildOutput compile(const BuildRequest& request) override {
    BuildOutput output = compile_with_either(request);
    if (!output.ok && mentions(output.log, "kernel launch from __device__")) {
      output.log.insert(
          0, "error: kf does not support device-side launches; give each kernel a `launch` directive\n");
    }
    return output;
  }

 private:
  BuildOutput compile_with_either(const BuildRequest& request) {
    // NVRTC reads CuTe for seconds before it refuses the host functions in its headers.
    const bool has_cute =
        mentions(request.source, "#include <cute/") || mentions(request.source, "#include \"cute/");
    if (request.compiler == "nvcc" || (request.compiler == "auto" && has_cute))
      return make_nvcc(scratch_)->compile(request);
    if (!nvrtc_) nvrtc_ = make_nvrtc(scratch_);
    BuildOutput output = nvrtc_->compile(request);
    if (output.ok || request.compiler == "nvrtc" || !nvcc_may_succeed(output.log)) return output;
    try {
      BuildOutput second = make_nvcc(scratch_)->compile(request);
      if (second.ok) second.log.insert(0, why_nvrtc_failed(output.log));
      return second;
    } catch (const Error& absent) {
      output.log += fmt::format("\nnvcc was not tried: {}", absent.what());
      return output;
    }
  }

  fs::path scratch_;
  std::unique_ptr<Compiler> nvrtc_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const fs::path& scratch) {
  return std::make_unique<ChoosingCompiler>(scratch);
}

std::vector<std::string> common_options(const BuildRequest& request) {
  std::vector<std::string> options = request.flags;
  if (std::ranges::none_of(options, [](const std::string& flag) { return mentions(flag, "-std"); })) {
    options.emplace_back("-std=c++17");
  }
  for (const std::string& folder : request.include) options.push_back("-I" + folder);
  options.emplace_back("--ptxas-options=-v");
  return options;
}

std::string target_name(int arch) {
  return fmt::format("{}{}", arch, arch >= 90 ? "a" : "");
}

}  // namespace kf::cuda
