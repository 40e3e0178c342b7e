#include <algorithm>
#include <map>

#include "base/lines.hpp"
#include "profile/exports/exports.hpp"
#include "profile/exports/table.hpp"

namespace kf {
namespace {

/// The details page shows most metrics under a label.
std::string counter_of_label(std::string_view label, std::string_view unit) {
  static const std::map<std::string_view, const char*> counters{
      {"Duration", "gpu__time_duration.sum"},
      {"Elapsed Cycles", "gpc__cycles_elapsed.max"},
      {"SM Active Cycles", "sm__cycles_active.avg"},
      {"DRAM Throughput", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
      {"L1/TEX Cache Throughput", "l1tex__throughput.avg.pct_of_peak_sustained_active"},
      {"L2 Cache Throughput", "lts__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Compute (SM) Throughput", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
      {"Achieved Active Warps Per SM", "sm__warps_active.avg.per_cycle_active"},
      {"Executed Instructions", "smsp__inst_executed.sum"},
      {"Avg. Not Predicated Off Threads Per Warp",
       "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"},
      {"Warp Cycles Per Issued Instruction", "smsp__average_warp_latency_per_inst_issued.ratio"},
      {"Grid Size", "launch__grid_size"},
      {"# SMs", "device__attribute_multiprocessor_count"},
      // Two names for one counter.
      {"dram__throughput.avg.pct_of_peak_sustained_elapsed",
       "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"}};
  if (label == "Memory Throughput" && mentions(unit, "byte")) return "dram__bytes.sum.per_second";
  return counters.contains(label) ? counters.at(label) : std::string(label);
}

void add_counter(const ToolTable& table, std::string_view label, std::string_view unit, std::string_view text,
                 ExportedKernel& kernel) {
  const std::string name = counter_of_label(label, unit);
  if (!mentions(name, "__")) return;
  const std::optional<double> number = table.number(text);
  if (!number) {
    kernel.readings.unknown[name] = "Nsight Compute gave no number for it";
    return;
  }
  const double value = *number * unit_scale(unit);
  kernel.readings.metrics[name] = value;
  if (name == "gpu__time_duration.sum") kernel.readings.metrics["time_us"] = value / 1000;
  if (name == "device__attribute_multiprocessor_count") kernel.readings.metrics["sm_count"] = value;
  if (name == "launch__grid_size") kernel.blocks = value;
}

ExportedKernel identify_kernel(const ToolTable& table, const ToolTable::Row& row) {
  ExportedKernel kernel{std::string(table.cell(row, "Kernel Name"))};
  std::string grid(table.cell(row, "Grid Size"));
  std::ranges::replace_if(
      grid, [](char letter) { return letter == '(' || letter == ',' || letter == ')'; }, '\n');
  for (const std::string_view extent : nonblank_lines(grid)) {
    if (const auto number = table.number(extent)) kernel.blocks = kernel.blocks.value_or(1) * *number;
  }
  std::string capability(table.cell(row, "CC"));
  std::erase_if(capability, [](char letter) { return letter == '.' || letter == ','; });
  if (const auto arch = table.number(capability)) kernel.readings.metrics["arch"] = *arch;
  return kernel;
}

/// Of a heading such as "Start (ns)".
double microseconds_in_column(const ToolTable& table, std::string_view name) {
  const std::string_view heading = table.cell(table.header, name);
  const std::size_t open = heading.find('(');
  if (open == std::string_view::npos) return 1e-3;
  return unit_scale(heading.substr(open + 1, heading.find(')') - open - 1)) / 1000;
}

}  // namespace

std::vector<ExportedKernel> read_ncu_csv(std::string_view text) {
  const ToolTable table(text, "Kernel Name");
  const bool is_details = table.column("Metric Value").has_value();
  std::vector<ExportedKernel> kernels;
  ToolTable::Row units(table.header.size());
  std::string_view last_id;
  for (const ToolTable::Row& row : table.rows) {
    if (table.cell(row, "Kernel Name").empty()) {
      if (!is_details && row.size() == units.size()) units = row;
      continue;
    }
    if (!is_details || kernels.empty() || table.cell(row, "ID") != last_id)
      kernels.push_back(identify_kernel(table, row));
    last_id = table.cell(row, "ID");
    if (is_details) {
      add_counter(table, table.cell(row, "Metric Name"), table.cell(row, "Metric Unit"),
                  table.cell(row, "Metric Value"), kernels.back());
      continue;
    }
    for (std::size_t index = 0; index < std::min(row.size(), units.size()); ++index) {
      if (mentions(table.header[index], "__"))
        add_counter(table, table.header[index], units[index], row[index], kernels.back());
    }
  }
  return kernels;
}

std::vector<ExportedKernel> read_nsys_csv(std::string_view text) {
  const ToolTable table(text, "GrdX");
  std::vector<ExportedKernel> kernels;
  for (const ToolTable::Row& row : table.rows) {
    const auto at = [&](std::string_view name) { return table.number(table.cell(row, name)); };
    // Copies and fills have no grid.
    if (!at("Start") || !at("Duration") || !at("GrdX")) continue;
    kernels.push_back({std::string(table.cell(row, "Name")),
                       *at("GrdX") * at("GrdY").value_or(1) * at("GrdZ").value_or(1),
                       *at("Start") * microseconds_in_column(table, "Start"),
                       {{{"time_us", *at("Duration") * microseconds_in_column(table, "Duration")}}}});
  }
  return kernels;
}

}  // namespace kf
