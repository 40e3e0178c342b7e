#include "device/opencl/compiler.hpp"

#include <fmt/ranges.h>

#include <map>
#include <sstream>

#include "device/opencl/platforms.hpp"
#include "device/opencl/type_sizes.hpp"

namespace kf::opencl {
namespace {

/// Vectors, typedefs and structs are left without a size.
KernelParameter scalar_parameter(const std::string& type) {
  using Kind = KernelParameter::Kind;
  static const std::map<std::string, KernelParameter> known{
      {"char", {Kind::integer, 1}},   {"uchar", {Kind::integer, 1}}, {"short", {Kind::integer, 2}},
      {"ushort", {Kind::integer, 2}}, {"int", {Kind::integer, 4}},   {"uint", {Kind::integer, 4}},
      {"long", {Kind::integer, 8}},   {"ulong", {Kind::integer, 8}}, {"half", {Kind::real, 2}},
      {"float", {Kind::real, 4}},     {"double", {Kind::real, 8}}};
  const auto found = known.find(type);
  return found == known.end() ? KernelParameter{Kind::value} : found->second;
}

KernelSignature signature(const Api& api, cl_program program, const std::string& name) {
  const auto kernel =
      create("create the kernel " + name, api.clReleaseKernel, api.clCreateKernel, program, name.c_str());
  KernelSignature found{name, name};
  const auto count = query<cl_uint>(api.clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) {
    const auto text = [&](cl_kernel_arg_info what) {
      return query_text(api.clGetKernelArgInfo, kernel.get(), index, what);
    };
    const auto space =
        query<cl_uint>(api.clGetKernelArgInfo, kernel.get(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    KernelParameter parameter = scalar_parameter(text(CL_KERNEL_ARG_TYPE_NAME));
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) parameter = {KernelParameter::Kind::local};
    if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
      parameter = {KernelParameter::Kind::pointer};
    }
    parameter.declaration = text(CL_KERNEL_ARG_TYPE_NAME) + " " + text(CL_KERNEL_ARG_NAME);
    found.parameters.push_back(parameter);
  }
  return found;
}

class OpenClCompiler final : public Compiler {
 public:
  explicit OpenClCompiler(const Api& api) : api_(api), context_(nullptr, api.clReleaseContext) {}

  BuildOutput compile(const BuildRequest& request) override {
    if (!context_ || device_.info.id != request.device.id) {
      device_ = find_device(api_, request.device.id);
      context_ = create_context(api_, device_.handle);
    }
    return build_source(api_, device_, context_.get(), request);
  }

 private:
  const Api& api_;
  FoundDevice device_;
  Owned<cl_context> context_;
};

}  // namespace

BuildOutput build_source(const Api& api, const FoundDevice& device, cl_context context,
                         const BuildRequest& request) {
  const char* source = request.source.c_str();
  const auto program = create("create a program", api.clReleaseProgram, api.clCreateProgramWithSource,
                              context, 1, &source, nullptr);
  std::string options = fmt::format("-cl-kernel-arg-info {}", fmt::join(request.flags, " "));
  for (const std::string& folder : request.include) options += " -I " + folder;
  BuildOutput output = build_program(api, device, program.get(), options);

  // PoCL takes a struct argument of any size, and the kernel then reads whatever lies behind it.
  std::map<std::string, std::vector<KernelParameter*>> by_type;
  for (KernelSignature& kernel : output.kernels) {
    for (KernelParameter& parameter : kernel.parameters) {
      if (parameter.kind == KernelParameter::Kind::value)
        by_type[parameter.declaration.substr(0, parameter.declaration.rfind(' '))].push_back(&parameter);
    }
  }
  std::vector<std::string> types;
  types.reserve(by_type.size());
  for (const auto& [type, parameters] : by_type) types.push_back(type);
  const std::vector<std::size_t> sizes = measure_types(api, device, context, request.source, options, types);
  for (std::size_t index = 0; index < types.size(); ++index) {
    for (KernelParameter* parameter : by_type[types[index]]) parameter->bytes = sizes[index];
  }
  return output;
}

BuildOutput build_program(const Api& api, const FoundDevice& device, cl_program program,
                          const std::string& options) {
  const cl_int status = api.clBuildProgram(program, 1, &device.handle, options.c_str(), nullptr, nullptr);
  if (status == CL_OUT_OF_HOST_MEMORY) throw std::bad_alloc();

  BuildOutput output;
  output.ok = status == CL_SUCCESS;
  output.compiler = device.info.compiler;
  output.log = query_text(api.clGetProgramBuildInfo, program, device.handle, CL_PROGRAM_BUILD_LOG);
  if (status == CL_INVALID_BUILD_OPTIONS)
    output.log += "\nerror: the compiler does not take these flags: " + options;
  if (!output.ok) return output;

  output.binary.resize(query<std::size_t>(api.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  char* binary = output.binary.data();
  check(
      api.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, static_cast<void*>(&binary), nullptr),
      "read the binary");
  std::istringstream names(query_text(api.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES));
  for (std::string name; std::getline(names, name, ';');)
    output.kernels.push_back(signature(api, program, name));
  return output;
}

std::unique_ptr<Compiler> make_compiler(const Api& api) {
  return std::make_unique<OpenClCompiler>(api);
}

}  // namespace kf::opencl
