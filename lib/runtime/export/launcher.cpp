#include "runtime/export/launcher.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "runtime/export/c_expression.hpp"
#include "runtime/export/c_routes.hpp"
#include "runtime/export/standalone_source.hpp"
#include "runtime/resources.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

/// A float of under 32 bits passes as its bits.
std::string c_type_of(DataType type) {
  const DataTypeTraits& kind = traits(type);
  if (type == DataType::f32 || type == DataType::f64) return type == DataType::f32 ? "float" : "double";
  return fmt::format("{}int{}_t", kind.is_float || kind.lowest == 0 ? "u" : "", 8 * kind.bytes);
}

/// Replaces each @NAME@ in one pass, so that a value is never searched for further names.
std::string fill_in(std::string_view form, const std::map<std::string, std::string, std::less<>>& values) {
  std::string text;
  for (std::size_t at = 0; (at = form.find('@')) != std::string_view::npos;) {
    const std::size_t end = form.find('@', at + 1);
    text.append(form.substr(0, at)).append(values.find(form.substr(at + 1, end - at - 1))->second);
    form.remove_prefix(end + 1);
  }
  return text.append(form);
}

std::string items_or_zero(const std::vector<std::string>& items) {
  return items.empty() ? "0" : fmt::format("{}", fmt::join(items, ", "));
}

class LauncherWriter {
 public:
  explicit LauncherWriter(const Bundle& bundle)
      : bundle_(bundle), is_cuda_(bundle.language == Language::cuda) {}

  std::vector<ExportedFile> write() {
    std::vector<ExportedFile> files{{bundle_.name + ".h"},
                                    {bundle_.name + (is_cuda_ ? "_launch.cu" : "_launch.c"), Role::launcher}};
    for (std::size_t index = 0; index < bundle_.units.size(); ++index) files.push_back(unit_file(index));
    values_ = {{"NAME", bundle_.name},
               {"MARK", std::string(export_mark)},
               {"TASK", c_comment_text(bundle_.task.name)},
               {"BUILD", build_advice(files)},
               {"SYMBOL_COUNT", std::to_string(first_symbol_of(bundle_, bundle_.units.size()) + 1)},
               {"UNIT_COUNT", std::to_string(bundle_.units.size())},
               {"FLAGS", c_string(fmt::format("{}", fmt::join(bundle_.task.flags, " ")))},
               {"STREAM", is_cuda_ ? "cudaStream_t" : "cl_command_queue"},
               {"MEMORY", is_cuda_ ? "void*" : "cl_mem"}};
    describe_parameters();
    describe_tables();
    const auto asset = [&](const std::string& name) {
      return fill_in(runtime_resource("export/assets/" + name + ".in"), values_);
    };
    const std::string language(to_string(bundle_.language));
    values_["PROLOGUE"] = asset(language + "_prologue.h");
    files[0].text = asset("launcher.h");
    files[1].text = asset("arithmetic.c") + asset(language + "_state.c") + asset("plan.c") +
                    asset(language + "_queue.c") + asset("entry_points.c");
    return files;
  }

 private:
  using Role = ExportedFile::Role;

  std::string unit_name(std::size_t index) const { return fmt::format("{}_kernel{}", bundle_.name, index); }

  std::vector<std::string> nvcc_flags(const Bundle::Unit& unit) const {
    std::vector<std::string> flags{"-std=c++17", "--expt-relaxed-constexpr",
                                   "-Xcompiler=-ffunction-sections,-fdata-sections,-w"};
    for (const std::string& flag : bundle_.task.flags) {
      if (flag.find("-std") <= 1) flags.erase(flags.begin());
      // Only NVRTC knows these.
      if (flag.find("default-device") <= 2 || flag.find("device-") <= 2) continue;
      if (!flag.starts_with("-D") && !flag.starts_with("-U") && !flag.starts_with("-O"))
        flags.push_back(flag);
    }
    for (const int arch : unit.archs)
      flags.push_back(
          fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", arch, arch >= 90 ? "a" : ""));
    return flags;
  }

  ExportedFile unit_file(std::size_t index) const {
    const Bundle::Unit& unit = bundle_.units[index];
    const std::string opening = fmt::format("// {}\n// {}\n", export_mark, c_comment_text(unit.description));
    if (!is_cuda_) {
      return {
          unit_name(index) + ".cl", Role::copy,
          opening + "// The launcher holds this text too, so the file need not be shipped.\n" + unit.source};
    }
    const bool is_start = std::ranges::any_of(
        bundle_.routes, [&](const Bundle::Route& route) { return route.unit == index && !route.is_winner; });
    ExportedFile file{unit_name(index) + ".cu", is_start ? Role::start : Role::winner, opening,
                      nvcc_flags(unit)};
    file.text += fmt::format("// nvcc -c {}\n", fmt::join(file.flags, " "));
    file.text +=
        "#pragma nv_diag_suppress 114, 177, 550, 940  // Of unused things, and of a main that is none.\n";
    for (const std::string& flag : bundle_.task.flags) {
      const std::size_t equals = flag.find('=');
      if (flag.starts_with("-U")) file.text += fmt::format("#undef {}\n", flag.substr(2));
      if (!flag.starts_with("-D")) continue;
      file.text += fmt::format("#define {} {}\n", flag.substr(2, equals - 2),
                               equals == std::string::npos ? "1" : flag.substr(equals + 1));
    }
    std::vector<std::string> addresses;
    for (const std::vector<std::string>& names : {unit.kernels, unit.constants}) {
      for (const std::string& name : names)
        addresses.push_back("(const void*)&" + name.substr(name.starts_with("::") ? 2 : 0));
    }
    file.text += make_file_local(unit.source);
    file.text += fmt::format(
        "\nconst void* const kf_symbols[] = {{{}}};\n}}\n\n"
        "const void* {}_symbol(int kf_index) {{ return kf_symbols[kf_index]; }}\n",
        items_or_zero(addresses), unit_name(index));
    return file;
  }

  std::string build_advice(const std::vector<ExportedFile>& files) const {
    if (!is_cuda_) return fmt::format(" *   cc -c {}    (then link with -lOpenCL -lm)", files[1].name);
    std::vector<std::string> lines;
    for (const ExportedFile& file : files) {
      if (file.role != Role::header)
        lines.push_back(fmt::format(" *   nvcc -c {}{}{}", file.name, file.flags.empty() ? "" : " ",
                                    fmt::join(file.flags, " ")));
    }
    return fmt::format(
        "{}\n * Linking with -Wl,--gc-sections drops any host code that the kernel's file holds.",
        fmt::join(lines, "\n"));
  }

  /// The header gives the task's names in comments, where no macro or keyword of the host's can meet them.
  void describe_parameters() {
    const Task& task = bundle_.task;
    std::vector<std::string> sizes, buffers, scalars;
    const auto add = [&](const std::string& list, const std::string& type, const std::string& name,
                         const std::string& note) {
      values_["DECLARED_" + list] += fmt::format(",\n    {} /* {}{} */", type, name, note);
      values_[list] += fmt::format(", {} a_{}", type, name);
    };
    values_["SIZES"] = values_["DECLARED_SIZES"] = "";
    for (const std::string& name : task.size_names) {
      add("SIZES", "int64_t", name, "");
      sizes.push_back("a_" + name);
    }
    for (const Argument& argument : task.arguments) {
      const DataTypeTraits& kind = traits(argument.type);
      const std::string variable = "a_" + argument.name;
      const bool is_plain = !kind.is_float || kind.bytes >= 4;
      if (has_item(task.size_names, argument.name)) {
        scalars.emplace_back("0");
      } else if (argument.is_scalar()) {
        add("ARGUMENTS", c_type_of(argument.type), argument.name,
            is_plain ? "" : fmt::format(": the bits of a {}", kind.name));
        scalars.push_back(kind.is_float && is_plain ? fmt::format("kf_{}_bits({})", kind.name, variable)
                                                    : fmt::format("(uint{}_t){}", 8 * kind.bytes, variable));
      } else {
        std::vector<std::string> extents;
        extents.reserve(argument.shape.size());
        for (const Expression& extent : argument.shape) extents.push_back(c_comment_text(extent.text()));
        const std::string pointer =
            (argument.access == Access::in ? "const " : "") +
            (is_plain && argument.type != DataType::boolean ? c_type_of(argument.type) : "void") + "*";
        add("ARGUMENTS", is_cuda_ ? pointer : "cl_mem", argument.name,
            fmt::format(": {}[{}]", kind.name, fmt::join(extents, ", ")));
        buffers.push_back("(void*)" + variable);
      }
    }
    values_["SIZE_VALUES"] = items_or_zero(sizes);
    values_["BUFFER_VALUES"] = items_or_zero(buffers);
    values_["SCALAR_VALUES"] = items_or_zero(scalars);
  }

  std::string unit_definition(std::size_t index) const {
    if (is_cuda_) return fmt::format("const void* {}_symbol(int index);\n", unit_name(index));
    std::string text = fmt::format("static const char* const kf_source_{}[] = {{\n", index);
    // One string for each line, since C promises only 4,095 bytes in a string.
    constexpr std::size_t longest_piece = 1000;
    for (std::string_view rest = bundle_.units[index].source; !rest.empty();) {
      const std::size_t length = std::min(std::min(rest.find('\n'), rest.size() - 1) + 1, longest_piece);
      text += fmt::format("    {},\n", c_string(rest.substr(0, length)));
      rest.remove_prefix(length);
    }
    return text + "    NULL};\n";
  }

  void describe_tables() {
    for (const std::string& device : bundle_.devices) values_["DEVICES"] += c_string(device) + ", ";
    values_["SYMBOLS"] = "";
    for (std::size_t index = 0; index < bundle_.units.size(); ++index) {
      const Bundle::Unit& unit = bundle_.units[index];
      values_["UNITS"] += unit_definition(index);
      const std::string origin = is_cuda_ ? unit_name(index) + "_symbol" : fmt::format("kf_source_{}", index);
      for (std::size_t symbol = 0; symbol < unit.kernels.size() + unit.constants.size(); ++symbol) {
        values_["SYMBOLS"] +=
            is_cuda_ ? fmt::format("    {{{}, {}, {}, {}}},\n", index, origin, symbol,
                                   symbol < unit.kernels.size() ? 0 : 1)
                     : fmt::format("    {{{}, {}, {}}},\n", index, origin, c_string(unit.kernels[symbol]));
      }
    }
    std::size_t most_parameters = 1;
    std::size_t most_buffers = 1;
    for (std::size_t index = 0; index < bundle_.routes.size(); ++index) {
      const Bundle::Route& route = bundle_.routes[index];
      values_["ROUTE_FUNCTIONS"] += write_route(bundle_, index);
      values_["ROUTES"] += fmt::format("    {{kf_route_{}, {}, {}, {}}},\n", index,
                                       route.device ? static_cast<int>(*route.device) : -1, route.unit,
                                       c_string(route.description));
      most_buffers = std::max(most_buffers, route.recipe.buffers.size());
      for (const Recipe::Launch& launch : route.recipe.launches)
        most_parameters = std::max(most_parameters, launch.parameters.size());
    }
    values_["MOST_PARAMETERS"] = std::to_string(most_parameters);
    values_["MOST_BUFFERS"] = std::to_string(most_buffers);
  }

  const Bundle& bundle_;
  bool is_cuda_;
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace

std::vector<ExportedFile> write_launcher(const Bundle& bundle) {
  return LauncherWriter(bundle).write();
}

}  // namespace kf
