// The host's time for kf_kernel_launch, against a bare cuLaunchKernel of the same kernel in the same run.
// Usage: overhead SCALE.cubin PLAIN.json MAPPED.json OPTIONS_JSON

#include <cuda.h>
#include <kf/kf.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

namespace {

constexpr int rounds = 301;
constexpr int batch = 200;  // Well below the depth at which a stream makes the host wait.

void require(int status, const char* what) {
  if (status == 0) return;
  std::fprintf(stderr, "%s failed with status %d\n", what, status);
  std::exit(1);
}

struct Case {
  std::string name;
  std::size_t baseline;  // The bare launch to compare with.
  std::function<int()> launch;
  std::vector<double> times_us;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

kf_kernel* open_kernel(const char* path, const char* options, const int64_t* size) {
  kf_context* context = nullptr;
  kf_task* task = nullptr;
  kf_kernel* kernel = nullptr;
  require(kf_context_create(nullptr, &context, nullptr), "kf_context_create");
  require(kf_task_load(context, path, &task, nullptr), "kf_task_load");
  require(kf_kernel_create(context, task, options, &kernel, nullptr), "kf_kernel_create");
  require(kf_kernel_prepare(kernel, size, 1, nullptr, nullptr), "kf_kernel_prepare");
  kf_task_destroy(task);
  kf_context_destroy(context);
  return kernel;
}

void expect_choice(kf_kernel* kernel, const kf_call& call, const std::string& why) {
  kf_result* result = nullptr;
  require(kf_kernel_explain(kernel, &call, &result, nullptr), "kf_kernel_explain");
  const bool is_as_expected = std::string(kf_result_json(result)).find('"' + why + '"') != std::string::npos;
  require(is_as_expected ? 0 : 1, kf_result_json(result));
  kf_result_destroy(result);
}

void measure(std::vector<Case>& cases, CUstream stream) {
  for (int round = 0; round < rounds; ++round) {
    for (Case& each : cases) {
      require(cuStreamSynchronize(stream), "cuStreamSynchronize");
      const auto start = std::chrono::steady_clock::now();
      for (int index = 0; index < batch; ++index) require(each.launch(), each.name.c_str());
      const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
      each.times_us.push_back(taken.count() / batch);
    }
  }
  require(cuStreamSynchronize(stream), "cuStreamSynchronize");
  for (const Case& each : cases) {
    const double own_us = median(each.times_us);
    const double bare_us = median(cases[each.baseline].times_us);
    std::printf("%-44s %6.3f us  %+6.3f us  %.2fx\n", each.name.c_str(), own_us, own_us - bare_us,
                own_us / bare_us);
  }
}

}  // namespace

int main(int count, char** words) {
  require(count == 5 ? 0 : 1, "reading the command line");
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr memory = 0;
  require(cuInit(0), "cuInit");
  require(cuDevicePrimaryCtxRetain(&context, 0), "cuDevicePrimaryCtxRetain");
  require(cuCtxSetCurrent(context), "cuCtxSetCurrent");
  require(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  require(cuModuleLoad(&module, words[1]), "cuModuleLoad");
  require(cuMemAlloc(&memory, 1 << 20), "cuMemAlloc");

  char* x = reinterpret_cast<char*>(memory);  // NOLINT(performance-no-int-to-ptr)
  char* y = x + (1 << 19);
  int n = 4096;
  float factor = 2;
  CUtensorMap map{};
  std::array<void*, 7> parameters{
      static_cast<void*>(&x), static_cast<void*>(&y), &n, &factor, &map, &map, &map};
  const auto bare = [&](const char* name) {
    CUfunction function = nullptr;
    require(cuModuleGetFunction(&function, module, name), "cuModuleGetFunction");
    return [&, function] {
      return static_cast<int>(
          cuLaunchKernel(function, 16, 1, 1, 256, 1, 1, 0, stream, parameters.data(), nullptr));
    };
  };

  const int64_t tuned = n;
  const int64_t other = n - 1;
  const std::array<void*, 3> aligned{x, y, &factor};
  const std::array<void*, 3> shifted{x + 4, y, &factor};
  kf_kernel* plain = open_kernel(words[2], words[4], &tuned);
  kf_kernel* mapped = open_kernel(words[3], words[4], &tuned);
  const auto through = [&](kf_kernel* kernel, const int64_t* size, void* const* arguments, const char* why) {
    const kf_call call{sizeof call, 1, size, 3, arguments, nullptr, 0, stream};
    expect_choice(kernel, call, why);
    return [kernel, call] { return kf_kernel_launch(kernel, &call, nullptr); };
  };
  std::vector<Case> cases{
      {"cuLaunchKernel", 0, bare("plain"), {}},
      {"kf_kernel_launch, winner", 0, through(plain, &tuned, aligned.data(), "tuned"), {}},
      {"kf_kernel_launch, unprepared sizes", 0, through(plain, &other, aligned.data(), "unprepared"), {}},
      {"kf_kernel_launch, misaligned buffer", 0, through(plain, &tuned, shifted.data(), "alignment"), {}},
      {"cuLaunchKernel, 3 ready tensor maps", 4, bare("mapped"), {}},
      {"kf_kernel_launch, winner with 3 tensor maps",
       4,
       through(mapped, &tuned, aligned.data(), "tuned"),
       {}}};
  measure(cases, stream);
  kf_kernel_destroy(plain);
  kf_kernel_destroy(mapped);
}
