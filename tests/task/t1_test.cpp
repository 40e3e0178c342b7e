#include "fixture.hpp"
#include "task/fixed_data.hpp"

namespace kf::test {
namespace {

constexpr std::string_view kernel_tuner_t1 = R"j({
  "ConfigurationSpace": {
    "TuningParameters": [
      {"Name": "block_size_x", "Type": "int", "Values": "[8] + [2**i for i in range(4, 7)]", "Default": 32},
      {"Name": "tile", "Type": "int", "Values": [1, 2, 3], "Default": [2]},
      {"Name": "taps", "Type": "int", "Values": "[3, 5]"}],
    "Conditions": [{"Expression": "16 <= block_size_x * tile <= 64", "Parameters": ["tile"]}]},
  "KernelSpecification": {
    "Language": "CUDA", "KernelName": "blur", "KernelFile": "blur.hip", "CompilerOptions": ["-std=c++11", ""],
    "GlobalSize": {"X": "999999"}, "LocalSize": {"X": "block_size_x", "Y": "2"},
    "ProblemSize": [1000, 10], "GridDivX": ["block_size_x", "tile"], "Stream": null,
    "Arguments": [
      {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": "ProblemSize[0] * ProblemSize[1]"},
      {"Name": "weights", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "MemType": "Constant",
       "FillType": "Random", "FillValue": 1.0, "Size": "max(taps)"},
      {"Name": "tile", "Type": "int32", "MemoryType": "Scalar", "FillValue": "12"}]}})j";

constexpr std::string_view ktt_t1 = R"j({
  "ConfigurationSpace": {"TuningParameters": [
    {"Name": "WG", "Type": "uint", "Values": "[64, 32]"}, {"Name": "FAST", "Type": "bool", "Values": "[True, False]", "Default": false},
    {"Name": "T", "Type": "string", "Values": "['int', 'float']", "Default": "float"}, {"Name": "EPS", "Type": "float", "Values": "[1]"}]},
  "KernelSpecification": {
    "Language": "OpenCL", "KernelName": "blur", "KernelFile": "blur.hip", "GlobalSize": {"X": "1000"}, "LocalSize": {"X": "WG"},
    "Arguments": [
      {"Type": "int32", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 3, "FillType": "Generator", "DataSource": "2 * i"},
      {"Type": "uint8", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 3, "FillType": "BinaryRaw", "DataSource": "data.bin"},
      {"Type": "float3", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 3, "FillType": "Random", "FillValue": 20},
      {"Type": "float", "MemoryType": "Vector", "AccessType": "ReadWrite", "Size": 3, "FillType": "Constant", "FillValue": 1.5},
      {"Type": "float", "MemoryType": "Local", "Size": "WG + 1"}]}})j";

struct LoadedT1 {
  explicit LoadedT1(std::string_view text, std::string_view patch = "{}")
      : task(load(text, patch)), candidate(Candidate::parse(*task.kernel, task)) {}

  Task load(std::string_view text, std::string_view patch) const {
    Json json = Json::parse(text);
    json.merge_patch(Json::parse(patch));
    folder.write("blur.hip", "#ifndef kernel_tuner\n#endif\nint a[block_size_y * taps];");
    folder.write("data.bin", "abc");
    return load_task(folder.write("t1.json", json.dump()));
  }
  double count() const { return candidate.space(instantiate(task, {}), {})->size().valid; }
  Realization realize() const {
    return candidate.realize(default_point(candidate.knobs()), instantiate(task, {}), {});
  }

  TempFolder folder;
  Task task;
  Candidate candidate;
};

}  // namespace

TEST_CASE("T1 in Kernel Tuner's dialect") {
  const LoadedT1 t1(kernel_tuner_t1);
  CHECK(t1.task.warnings.empty());
  CHECK(t1.count() == 16);
  CHECK(describe_knobs(t1.candidate.knobs(), {0, 0, 0}) == "block_size_x=32 tile=2 taps=3");
  CHECK(t1.task.flags == std::vector<std::string>{"-std=c++11"});
  const Instance instance = instantiate(t1.task, {});
  CHECK(instance.buffers.at(0).access == Access::out);
  CHECK(instance.buffers.at(0).count() == 10000);
  CHECK(instance.buffers.at(1).count() == 5);
  CHECK_FALSE(instance.buffers.at(1).range);

  const Realization realized = t1.realize();
  CHECK_THAT(realized.source,
             ContainsSubstring("#define kernel_tuner 1\n") && ContainsSubstring("#define block_size_y 2\n"));
  const PlannedLaunch& launch = realized.plan.launches.at(0);
  CHECK(launch.grids.at(0) == Dim3{16, 5, 1});
  CHECK(launch.block == Dim3{32, 2, 1});
  CHECK(launch.arguments.at(2).bytes.at(0) == 12);
  CHECK(realized.plan.constants.at(0).symbol == "weights");
}

TEST_CASE("T1 in KTT's dialect") {
  const LoadedT1 t1(ktt_t1);
  CHECK(describe_knobs(t1.candidate.knobs(), {0, 0, 0, 0}) == "WG=64 FAST=0 T=float EPS=1.0");
  const PlannedLaunch launch = t1.realize().plan.launches.at(0);
  CHECK(launch.grids.at(0) == Dim3{16, 1, 1});
  CHECK(launch.arguments.at(4).local_bytes == 260);
  CHECK(LoadedT1(ktt_t1, R"({"KernelSpecification": {"GlobalSizeType": "CUDA"}})")
            .realize()
            .plan.launches.at(0)
            .grids[0][0] == 1000);

  const std::vector<BufferSpec> buffers = instantiate(t1.task, {}).buffers;
  const auto data = [&](std::size_t index) {
    std::string bytes;
    REQUIRE(has_fixed_data(t1.task.arguments[index]));
    stream_fixed_data(t1.task.arguments[index], buffers[index], {},
                      [&](std::string_view piece) { bytes += piece; });
    return bytes;
  };
  CHECK(data(0) == std::string{0, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0});
  CHECK(data(1) == "abc");
  t1.folder.write("data.bin", "abcd");
  CHECK_THAT(refusal([&] { data(1); }), ContainsSubstring("has 4 bytes"));
  CHECK(buffers[2].count() == 12);
  CHECK(buffers[2].range->high == 20);
  CHECK(buffers[3].access == Access::inout);
  CHECK((buffers[3].range->low == 1.5 && buffers[3].range->high == 1.5));
}

TEST_CASE("what kf does not apply of a T1 file draws a warning") {
  const auto [patch, expected] = GENERATE(values<Case>(
      {{R"({"Budget": {"BudgetValue": 5}})", "\"Type\" is missing; this budget is left out"},
       {R"({"Search": {"Name": "Random"}})", "--strategy"},
       {R"({"KernelSpecification": {"ReferenceArguments": [{}]}})", "ReferenceArguments"},
       {R"({"KernelSpecification": {"CompilerOptions": ["-std=c++11"]}})", "left out -std=c++11"},
       {R"({"ConfigurationSpace": {"TuningParameters": [{"Name": "WG", "Values": "[8]", "Default": 9}]}})",
        "9 is not among"}}));
  const LoadedT1 t1(ktt_t1, patch);
  REQUIRE(t1.task.warnings.size() == 1);
  CHECK_THAT(t1.task.warnings[0], ContainsSubstring(expected));
}

TEST_CASE("a T1 file's budgets are read, and the least of a kind holds") {
  const TaskBudget budget = LoadedT1(ktt_t1, R"({"Budget": [{"Type": "TuningDuration", "BudgetValue": 60},
      {"Type": "ConfigurationCount", "BudgetValue": 7}, {"Type": "ConfigurationCount", "BudgetValue": "9"}]})")
                                .task.budget;
  CHECK((budget.time_s == 60 && budget.trials == 7 && !budget.fraction));
}

TEST_CASE("ReferenceArguments become the reference where the inputs are fixed") {
  const auto load = [](const std::string& answer, const std::string& input_fill = "Constant") {
    return LoadedT1(ktt_t1,
                    fmt::format(R"({{"KernelSpecification": {{"ReferenceArguments": [{{{}}}], "Arguments": [
        {{"Name": "x", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": 3, "FillType": "{}"}},
        {{"Name": "y", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 3}},
        {{"Name": "z", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": 3}}]}}}})",
                                answer, input_fill))
        .task;
  };
  const std::string constant = R"("TargetName": "y", "FillType": "Constant", "FillValue": 2.5)";
  const std::string loose = constant + R"(, "ValidationThreshold": "0.5", "ValidationMethod": )";

  const Task task = load(loose + R"("SideBySideRelativeComparison")");
  CHECK(task.reference.stated.at("y").generator->number({}) == 2.5);
  CHECK((task.arguments[1].tolerance->rtol == 0.5 && task.arguments[1].tolerance->atol == 0));
  CHECK_FALSE(task.arguments[2].compare.enabled);
  CHECK_THAT(task.warnings.at(0), ContainsSubstring("output z, so it is not checked"));
  CHECK(hash_contract(load(constant)) != hash_contract(load(constant + "1")));
  CHECK_FALSE(load(loose + R"("AbsoluteDifference")").arguments[1].tolerance);

  for (const auto& [unusable, cause] :
       {std::pair{load(constant, "Random"), "the input x is random"},
        {load(R"("TargetName": "x")"), "not an output"},
        {load(R"("TargetName": "y", "FillType": "BinaryRaw", "DataSource": "none.bin")"), "no such file"}}) {
    CHECK((unusable.reference.stated.empty() && unusable.arguments[2].compare.enabled));
    CHECK_THAT(unusable.warnings.at(0), ContainsSubstring(cause) && ContainsSubstring("default values"));
  }
}

TEST_CASE("a T1 space is counted even where its kernel cannot run") {
  const Case bad = GENERATE(values<Case>(
      {{R"({"KernelSpecification": null})", "\"KernelSpecification\" is missing"},
       {R"({"KernelSpecification": {"KernelFile": "none.cu"}})", "none.cu: cannot read"},
       {R"({"KernelSpecification": {"GridDivX": ["nothing"]}})", "unknown name \"nothing\""},
       {R"({"KernelSpecification": {"Arguments": [{"Type": "custom", "MemoryType": "Vector"}]}})",
        "Arguments[0].Type"}}));
  const LoadedT1 t1(kernel_tuner_t1, bad.input);
  CHECK(t1.count() == 16);
  CHECK_THAT(refusal([&] { t1.realize(); }), ContainsSubstring("t1.json") && ContainsSubstring(bad.expected));
}

TEST_CASE("a bad T1 space is refused with its path") {
  const auto load = [](std::string_view patch) { return refusal([&] { LoadedT1(ktt_t1, patch); }); };
  CHECK_THAT(load(R"({"ConfigurationSpace": {"TuningParameters": [{"Name": "tile size", "Values": [1]}]}})"),
             ContainsSubstring("Name: \"tile size\" is not a name"));
  CHECK_THAT(load(R"({"ConfigurationSpace": {"Conditions": [{"Expression": "WGG > 1"}]}})"),
             ContainsSubstring("t1.json: ConfigurationSpace.Conditions[0].Expression") &&
                 ContainsSubstring("did you mean \"WG\""));
  CHECK_THAT(
      load(R"j({"ConfigurationSpace": {"TuningParameters": [{"Name": "A", "Values": "open('a')"}]}})j"),
      ContainsSubstring("TuningParameters[0].Values") && ContainsSubstring("unknown function"));
}

}  // namespace kf::test
