#include "device/plugin/backend.hpp"

#include <algorithm>

#include "base/json_input.hpp"
#include "base/suggest.hpp"
#include "base/text_sink.hpp"
#include "device/backends.hpp"
#include "device/plugin/device.hpp"
#include "device/plugin/table.hpp"
#include "task/task.hpp"

namespace kf::plugin {
namespace {

std::size_t index_of(const std::string& device_id) {
  return std::stoul(device_id.substr(device_id.find(':') + 1));
}

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(), &std::string::c_str);
  return pointers;
}

KernelParameter read_parameter(std::int32_t code) {
  if (code == KF_PARAMETER_POINTER) return {KernelParameter::Kind::pointer, sizeof(void*), "a pointer"};
  if (code == KF_PARAMETER_LOCAL) return {KernelParameter::Kind::local, 0, "local memory"};
  return {KernelParameter::Kind::unknown, static_cast<std::size_t>(std::max(code, 0)),
          code > 0 ? "" : "a value"};
}

void add_kernel(const kf_build* build, const char* name, const char* symbol, std::size_t count,
                const std::int32_t* parameters) noexcept {
  if (build == nullptr || name == nullptr || (parameters == nullptr && count > 0)) return;
  KernelSignature kernel{name, symbol != nullptr ? symbol : name};
  std::transform(parameters, parameters + count, std::back_inserter(kernel.parameters), read_parameter);
  static_cast<BuildOutput*>(build->state)->kernels.push_back(std::move(kernel));
}

class PluginCompiler final : public Compiler {
 public:
  explicit PluginCompiler(const kf_backend& table) : table_(table) {}

  BuildOutput compile(const BuildRequest& request) override {
    BuildOutput output{.ok = true, .compiler = request.device.compiler};
    if (request.source.empty()) return output;  // The support kernels, of which a plug-in has none.
    std::vector<std::string> options = request.flags;
    for (const std::string& folder : request.include) options.push_back("-I" + folder);
    const std::vector<const char*> option_list = c_strings(options);
    const std::vector<const char*> kernel_list = c_strings(request.kernels);
    TextSink binary;
    TextSink log;
    const kf_build build{sizeof build,
                         index_of(request.device.id),
                         request.source.c_str(),
                         option_list.data(),
                         kernel_list.data(),
                         binary.get(),
                         add_kernel,
                         &output};
    const int status = table_.compile(&build, log.get());
    // Only a refusal is the source's fault, and fit to archive.
    if (status != 0 && status != KF_DEVICE_REFUSED)
      fail_missing("the back end {} failed in compile: {}", table_.name, log.cause(status));
    output.ok = status == 0;
    output.log = log.take();
    output.binary = binary.take();
    return output;
  }

 private:
  const kf_backend& table_;
};

/// Throws Json::exception for a value of the wrong type.
DeviceInfo read_device(const Json& given) {
  DeviceInfo info{.sm_count = 1, .max_threads = 1024};
  std::vector<std::string> known;
  const auto read = [&]<typename Value>(const char* key, Value& value) {
    known.emplace_back(key);
    if (given.contains(key)) value = given[key].template get<Value>();
  };
  read("name", info.name);
  read("uuid", info.uuid);
  read("driver", info.driver);
  read("compiler", info.compiler);
  read("is_cpu", info.is_cpu);
  read("has_f64", info.has_f64);
  read("arch", info.arch);
  read("sm_count", info.sm_count);
  read("max_shared_bytes", info.max_shared_bytes);
  read("max_threads", info.max_threads);
  read("max_block", info.max_block);
  read("max_grid", info.max_grid);
  read("memory_bytes", info.memory_bytes);
  read("cache_bytes", info.cache_bytes);
  read("peak_bytes_per_us", info.peak_bytes_per_us);
  if (info.name.empty() || info.memory_bytes <= 0 || info.sm_count <= 0)
    fail_input("a device needs a \"name\", and a positive \"memory_bytes\" and \"sm_count\"");
  for (const auto& item : given.items()) {
    if (std::ranges::find(known, item.key()) == known.end())
      fail_input("unknown key \"{}\"{}", item.key(), suggest(item.key(), known));
  }
  return info;
}

class PluginBackend final : public Backend {
 public:
  PluginBackend(std::string library, Language language) : library_(std::move(library)), language_(language) {}

  std::string_view name() const override { return backend_name; }
  Language language() const override { return language_; }
  BackendPaths paths() const override { return {}; }
  std::string_view support_source() const override { return {}; }

  std::vector<DeviceInfo> devices() override {
    if (table().language != to_string(language_))
      fail_missing("the back end {} compiles {}", table().name, table().language);
    TextSink out;
    if (const int status = table().devices(out.get()); status != 0)
      fail_missing("the back end {} failed in devices: {}", table().name, out.cause(status));
    const std::string origin = fmt::format("the devices of the back end {}", table().name);
    const Json listing = parse_json_input(out.take(), origin);
    if (!listing.is_array()) fail_missing("{}: expected a JSON array", origin);
    if (listing.empty()) fail_missing("the back end {} found no device", table().name);
    try {
      return read_devices(listing);
    } catch (const std::exception& error) {
      fail_missing("{}: {}", origin, error.what());
    }
  }

  std::unique_ptr<Compiler> make_compiler(const std::string& /*scratch*/) override {
    return std::make_unique<PluginCompiler>(table());
  }

  std::unique_ptr<Device> open(const std::string& device_id, std::string_view /*support_binary*/) override {
    const std::size_t index = index_of(device_id);
    return open_device(table(), index, devices().at(index));
  }

  std::vector<Sanitizer> sanitizers(bool /*sample_blocks*/) const override {
    return {{.name = "sanitizer", .remedy = "a plug-in back end has none"}};
  }

  SanitizerReport read_sanitizer_output(std::string_view /*output*/) const override { return {}; }

 private:
  std::vector<DeviceInfo> read_devices(const Json& listing) {
    const std::string identity = describe_library(table().name, library_);
    std::vector<DeviceInfo> found;
    for (const Json& given : listing) {
      DeviceInfo info = read_device(given);
      info.id = fmt::format("{}:{}", to_string(language_), found.size());
      info.language = language_;
      if (info.uuid.empty()) info.uuid = fmt::format("{} {}", table().name, info.id);
      for (std::string* version : {&info.driver, &info.compiler})
        *version = version->empty() ? identity : fmt::format("{} ({})", *version, identity);
      found.push_back(std::move(info));
    }
    return found;
  }

  const kf_backend& table() {
    if (table_) return *table_;
    const auto loaded = load_table<kf_backend>(library_, "kf_plugin_backend", "kf_backend");
    require_members(library_, {{"name", loaded.name != nullptr},
                               {"language", loaded.language != nullptr},
                               {"devices", loaded.devices != nullptr},
                               {"compile", loaded.compile != nullptr},
                               {"open", loaded.open != nullptr},
                               {"close", loaded.close != nullptr},
                               {"allocate", loaded.allocate != nullptr},
                               {"release", loaded.release != nullptr},
                               {"write", loaded.write != nullptr},
                               {"read", loaded.read != nullptr},
                               {"fill", loaded.fill != nullptr},
                               {"load", loaded.load != nullptr},
                               {"unload", loaded.unload != nullptr},
                               {"launch", loaded.launch != nullptr},
                               {"synchronize", loaded.synchronize != nullptr},
                               {"begin_timing", loaded.begin_timing != nullptr},
                               {"end_timing", loaded.end_timing != nullptr}});
    return table_.emplace(loaded);
  }

  std::string library_;
  Language language_;
  std::optional<kf_backend> table_;
};

}  // namespace

std::unique_ptr<Backend> choose_backend(const PluginLibraries& libraries, Language language) {
  if (libraries.backend.empty()) return make_backend(language);
  return std::make_unique<PluginBackend>(libraries.backend, language);
}

void open_paths(const PluginLibraries& libraries, BackendPaths& paths) {
  paths.readable.insert(paths.readable.end(), {libraries.backend, libraries.profiler});
  std::ranges::copy(libraries.readable, std::back_inserter(paths.readable));
  std::ranges::copy(libraries.writable, std::back_inserter(paths.writable));
}

}  // namespace kf::plugin
