#include <fmt/ranges.h>

#include <algorithm>

#include "profile/diagnosis.hpp"
#include "profile/quantities.hpp"
#include "profile/roofline.hpp"

namespace kf {
namespace {

std::string text_at(const Json& object, const char* key) {
  return object.at(key).get<std::string>();
}

std::string say_headline(const Json& diagnosis) {
  const bool is_timed = !diagnosis["time_us"].is_null();
  const std::string time = is_timed ? say_time(diagnosis["time_us"]) : "Not run";
  if (diagnosis["bound"] != unknown_bound) return fmt::format("{}, {}.", time, text_at(diagnosis, "bound"));
  return time + (is_timed ? "." : ", so what limits it is unknown.");
}

std::string say_launches(const Json& launches) {
  constexpr std::size_t most_shown = 6;
  if (launches.size() < 2 || launches[0]["time_us"].is_null()) return {};
  std::string text;
  for (std::size_t index = 0; index < std::min(launches.size(), most_shown); ++index) {
    const Json& launch = launches[index];
    if (launch["time_us"].is_null()) continue;
    text +=
        fmt::format("  {}: {}{}{}\n", text_at(launch, "kernel"),
                    launch["repeat"] > 1 ? dump(launch["repeat"]) + " x " : "", say_time(launch["time_us"]),
                    launch["bound"] == unknown_bound ? "" : ", " + text_at(launch, "bound"));
  }
  return launches.size() > most_shown ? text + fmt::format("  and {} more\n", launches.size() - most_shown)
                                      : text;
}

std::string say_energy(const Json& metrics) {
  if (!metrics.contains("energy_uj")) return {};
  return fmt::format("A run takes {} mJ above idle, and {} mJ in all, at {} W.\n",
                     say_number(metrics["energy_uj"].get<double>() / 1000),
                     say_number(metrics["total_energy_uj"].get<double>() / 1000),
                     say_number(metrics["power_w"]));
}

std::string say_gain(const Json& finding) {
  const double gain = finding["gain"];
  if (gain < 1.05) return "little to gain";
  return fmt::format("{} {:.{}f}x", finding["basis"] == "static" ? "perhaps" : "likely", gain,
                     gain < 10 ? 1 : 0);
}

std::string say_finding(const Json& finding, std::size_t number, bool names_kernel) {
  std::string text =
      fmt::format("\n{}. {}{} ({})\n   {}\n", number, text_at(finding, "title"),
                  names_kernel && finding["kernel"].is_string() ? " in " + text_at(finding, "kernel") : "",
                  say_gain(finding), text_at(finding, "evidence"));
  if (!finding["lines"].empty())
    text +=
        fmt::format("   Look at {}.\n", fmt::join(finding["lines"].get<std::vector<std::string>>(), ", "));
  for (const Json& fix : finding["fixes"]) text += fmt::format("   - {}\n", fix.get<std::string>());
  return text;
}

std::string say_findings(const Json& diagnosis, std::size_t most) {
  const Json& findings = diagnosis["findings"];
  if (findings.empty()) return "\nNo rule found a flaw.\n";
  std::string text;
  std::vector<std::string> rest;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    if (index < most) {
      text += say_finding(findings[index], index + 1, diagnosis["launches"].size() > 1);
    } else {
      rest.push_back(fmt::format("{} ({})", text_at(findings[index], "title"), say_gain(findings[index])));
    }
  }
  return rest.empty() ? text : text + fmt::format("\nAlso: {}.\n", fmt::join(rest, "; "));
}

std::string say_missing(const Json& diagnosis) {
  std::map<std::string, std::vector<std::string>> sources_by_reason;
  for (const Json& missing : diagnosis["missing"])
    sources_by_reason[text_at(missing, "reason")].push_back(text_at(missing, "source"));
  std::string text;
  for (const auto& [reason, sources] : sources_by_reason)
    text += fmt::format("Missing {}: {}.\n", fmt::join(sources, ", "), reason);
  std::vector<std::string> rules;
  for (const Json& unchecked : diagnosis["not_checked"]) rules.push_back(text_at(unchecked, "rule"));
  if (!rules.empty()) text += fmt::format("Not checked, for want of metrics: {}.\n", fmt::join(rules, ", "));
  return text.empty() ? text : "\n" + text;
}

}  // namespace

std::string describe_diagnosis(const Json& diagnosis, std::size_t most_findings) {
  const std::string summary = text_at(diagnosis, "summary");
  return fmt::format("{}{}{}\n", say_headline(diagnosis), summary.empty() ? "" : " ", summary) +
         say_launches(diagnosis["launches"]) + say_energy(diagnosis.value("metrics", Json::object())) +
         say_findings(diagnosis, most_findings) + say_missing(diagnosis);
}

}  // namespace kf
