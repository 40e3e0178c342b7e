#include "summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kf::cli {
namespace {

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string first_line(const Json& value) {
  const std::string text = text_of(value);
  return text.substr(0, text.find('\n'));
}

std::string describe_evidence(const Json& certificate) {
  if (certificate["verdict"] != "correct") return "not certified: " + first_line(certificate["reason"]);
  std::string sanitizers;
  for (const Json& check : certificate["checks"]) {
    if (check.contains("sizes") && check["status"] == "passed")
      sanitizers += (sanitizers.empty() ? "; clean under " : ", ") + text_of(check["name"]);
  }
  return fmt::format("{} on {} cases{}", text_of(certificate["claim"]), text_of(certificate["cases_passed"]),
                     sanitizers);
}

std::string summarize_shape(const Json& shape, const Json& certificates) {
  std::string text = "\n" + (shape["shape"].empty() ? "" : format_pairs(shape["shape"]) + ": ");
  if (shape.contains("error")) {
    text += "no winner\n";
  } else if (!shape["improved"].get<bool>()) {
    text += fmt::format("{}; nothing was confirmed faster than the first kernel\n",
                        format_time(shape["baseline_us"]));
  } else if (shape["baseline_us"].is_null()) {
    text += fmt::format("{}; the starting kernel does not run\n", format_time(shape["best_us"]));
  } else {
    text += fmt::format("{} -> {}, {:.2f}x (at least {:.2f}x)\n", format_time(shape["baseline_us"]),
                        format_time(shape["best_us"]), shape["speedup"].get<double>(),
                        shape["speedup_low"].get<double>());
  }
  if (shape.contains("candidate"))
    text += fmt::format("  {} {}\n", text_of(shape["candidate"]), format_pairs(shape["knobs"]));
  for (const Json& certificate : certificates) {
    if (certificate["shape"] == shape["shape"]) text += "  " + describe_evidence(certificate) + "\n";
  }
  std::vector<Json> shown;
  for (const Json& failure : shape["failures"]) {
    if (std::ranges::find(shown, failure["verdict"]) != shown.end()) continue;
    shown.push_back(failure["verdict"]);
    text += fmt::format("  rejected, for example, {} as {}: {}\n", format_pairs(failure["knobs"]),
                        text_of(failure["verdict"]), first_line(failure["reason"]));
  }
  return text;
}

std::string summarize_optimize(const Invocation& invocation, const Json& result) {
  std::string text = fmt::format("{} on {}\n", text_of(result["task"]), text_of(result["device"]));
  for (const Json& shape : result["shapes"]) text += summarize_shape(shape, result["certificate"]["shapes"]);
  const Json& counts = result["evaluations"];
  std::string verdicts;
  for (const auto& item : counts.items()) {
    if (item.key() == "total" || item.key() == "cached" || item.value() == 0) continue;
    verdicts += fmt::format("{}{} {}", verdicts.empty() ? "" : ", ", text_of(item.value()), item.key());
  }
  text += fmt::format("\nSpeedup {:.2f}x. {} trials in {:.1f} s ({}; {} from the archive); stopped: {}.\n",
                      result["speedup"].get<double>(), text_of(counts["total"]),
                      result["time"]["total_s"].get<double>(), verdicts, text_of(counts["cached"]),
                      text_of(result["stopped"]));
  const auto out = invocation.options.find("out");
  return text + (out != invocation.options.end()
                     ? fmt::format("The winners and certificate.json are in {}\n", out->second)
                     : "--out DIR writes the winners' source and their certificate.\n");
}

std::string summarize_check(const Json& result) {
  if (result["verdict"] != "correct")
    return fmt::format("{}: {}\n", text_of(result["verdict"]), text_of(result["reason"]));
  std::string text = "correct\n";
  for (const Json& certificate : result["certificate"]["shapes"]) {
    text +=
        fmt::format("  {}{}\n", certificate["shape"].empty() ? "" : format_pairs(certificate["shape"]) + ": ",
                    describe_evidence(certificate));
  }
  return text;
}

std::string summarize_space(const Json& result) {
  std::string text;
  for (const Json& shape : result["shapes"]) {
    text += fmt::format("{}{} valid combinations{}\n", shape.contains("estimate") ? "about " : "",
                        text_of(shape["valid"]),
                        shape["shape"].empty() ? "" : " at " + format_pairs(shape["shape"]));
  }
  return text;
}

std::string summarize_devices(const Json& result) {
  std::string text;
  for (const Json& backend : result["backends"]) {
    text += text_of(backend["name"]) +
            (backend.contains("reason") ? ": unavailable: " + text_of(backend["reason"]) : "") + "\n";
    for (const Json& device : result["devices"]) {
      if (device["backend"] != backend["name"]) continue;
      text += fmt::format("  {}  {} ({}, {:.1f} GiB, {})\n", text_of(device["id"]), text_of(device["name"]),
                          text_of(device["type"]), device["memory_bytes"].get<double>() / (1 << 30),
                          text_of(device["driver"]));
    }
    if (backend.contains("sandbox")) text += fmt::format("  sandbox: {}\n", text_of(backend["sandbox"]));
    const Json sanitizers = backend.value("sanitizers", Json::object());
    for (const auto& item : sanitizers.items())
      text += fmt::format("  {}: {}\n", item.key(), text_of(item.value()));
  }
  return text;
}

std::string summarize_replay(const Json& result) {
  return fmt::format("{}: {:.4f} of the optimum after {} evaluations (mean of {} seeds)\n",
                     text_of(result["strategy"]), result["fraction_of_optimum"].get<double>(),
                     text_of(result["evaluations"]), text_of(result["seeds"]));
}

}  // namespace

std::string summarize(const Invocation& invocation, const Json& result) {
  if (invocation.command == "optimize") return summarize_optimize(invocation, result);
  if (invocation.command == "check") return summarize_check(result);
  if (invocation.command == "space") return summarize_space(result);
  if (invocation.command == "devices") return summarize_devices(result);
  if (invocation.command == "init") return invocation.options.contains("out") ? "" : text_of(result["text"]);
  return summarize_replay(result);
}

std::string format_time(const Json& time_us) {
  if (!time_us.is_number()) return "not timed";
  const double value = time_us.get<double>();
  if (value >= 1e6) return fmt::format("{:.4g} s", value / 1e6);
  return value >= 1e3 ? fmt::format("{:.4g} ms", value / 1e3) : fmt::format("{:.4g} us", value);
}

std::string format_pairs(const Json& object) {
  std::string text;
  for (const auto& item : object.items())
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", item.key(), text_of(item.value()));
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text,
      [](unsigned char letter) {
        return (letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7f;
      },
      '?');
  return text;
}

}  // namespace kf::cli
