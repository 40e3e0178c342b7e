// Tunes a CUDA kernel, then captures the winner in a graph on this program's own stream. It needs no nvcc.
//
//   c++ -std=c++17 launch_cuda.cpp $(pkg-config --cflags --libs kf) -lcudart -o launch && ./launch
//   scale_cuda.json
#include <cuda_runtime_api.h>

#include <cstdio>
#include <kf/kf.hpp>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace {

constexpr std::int64_t count = 4194304;

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void tune_and_launch(const char* task_path) {
  const kf::Context context;
  const kf::Task task = context.load_task(task_path);
  std::printf("speedup %.2f\n", context.optimize(task, R"({"evaluations": 3})").speedup());

  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  const std::size_t bytes = values.size() * sizeof(float);
  void* x = nullptr;
  void* y = nullptr;
  cudaStream_t stream = nullptr;
  require(cudaMalloc(&x, bytes));
  require(cudaMalloc(&y, bytes));
  require(cudaStreamCreate(&stream));
  require(cudaMemcpyAsync(x, values.data(), bytes, cudaMemcpyHostToDevice, stream));

  kf::Kernel kernel = context.kernel(task);
  kernel.prepare({count});

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  kernel.launch({stream}, {count}, x, y, 3.0F);
  require(cudaStreamEndCapture(stream, &graph));
  require(cudaGraphInstantiate(&runnable, graph, 0));
  require(cudaGraphLaunch(runnable, stream));
  require(cudaMemcpyAsync(values.data(), y, bytes, cudaMemcpyDeviceToHost, stream));
  require(cudaStreamSynchronize(stream));
  std::printf("%s\ny[100] = %g\n", kernel.explain({stream}, {count}, x, y, 3.0F).json().c_str(), values[100]);

  // The graph points into the kernel's modules, so it goes first.
  require(cudaGraphExecDestroy(runnable));
  require(cudaGraphDestroy(graph));
  require(cudaStreamDestroy(stream));
  require(cudaFree(x));
  require(cudaFree(y));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    tune_and_launch(argc > 1 ? argv[1] : "scale_cuda.json");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
