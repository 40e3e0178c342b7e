#include <fmt/format.h>

#include "fixture.hpp"
#include "task/fixed_data.hpp"

namespace kf::test {
namespace {

/// Loads a task whose keys replace those of a small valid one.
class TaskBench {
 public:
  TaskBench() {
    folder_.write("empty.cu", "\n");
    for (const char* name :
         {"k.cu", "ref.cu", "k.cl", "k.cpp", "k.txt", "ref.py", "sub dir/käse.cu", "x4.npy"})
      folder_.write(name, name);
  }

  const fs::path& path() const { return folder_.path(); }
  Task load_text(const std::string& text) const { return load_task(folder_.write("t.json", text)); }

  Task load(const std::string& keys) const {
    Json json = Json::parse(R"({"kernel": "k.cu", "shapes": [{"N": 4, "M": 10}],
                                "args": [{"name": "y", "type": "f32", "shape": ["M", "N"], "access": "out"}]})");
    json.update(Json::parse("{" + keys + "}"));
    return load_text(json.dump());
  }

  static std::string with_argument(const std::string& keys) {
    return fmt::format(
        R"("args": [{{"name": "y", "type": "i32", "shape": ["M", "N"], "access": "out"}}, {{{}}}])", keys);
  }

  /// Of a second argument named "a".
  Instance instance(const std::string& keys, Random* random = nullptr) const {
    const Task task = load(with_argument(R"("name": "a", )" + keys));
    return instantiate(task, task.shapes[0], random);
  }

 private:
  TempFolder folder_;
};

}  // namespace

TEST_CASE("a task file's keys are read") {
  const TaskBench bench;
  const Task task = bench.load(
      R"("$schema": "s", "format": 1, "name": "n", "shapes": [{"N": 4, "M": 1e3}, {"M": "2 ** 4", "N": 8}],
      "vary": {"N": [4, 64]}, "assume": "N % 4 == 0", "precision": "TF32", "tolerance": {"rtol": 0.1}, "compiler": "nvcc",
      "include": ["sub dir"], "flags": ["-D A=1 -Xptxas", "-O2", "--maxrregcount 64", "-Iinc"], "guidance": "g", "setup": "ref.cu",
      "reference": {"kernel": "ref.cu", "directives": ["tune A = 1"]}, "directives": ["//kf tune B = 2"])");
  CHECK(task.name == "n");
  CHECK(describe_sizes(task, task.shapes.at(0)) == "N=4 M=1000");
  CHECK(describe_sizes(task, task.shapes.at(1)) == "N=8 M=16");
  CHECK(task.vary.at("N").high == 64);
  CHECK(allows_sizes(task, {{"N", 12}, {"M", 1}}));
  CHECK_FALSE(allows_sizes(task, {{"N", 13}, {"M", 1}}));
  CHECK(task.precision == Precision::tf32);
  CHECK(instantiate(task, task.shapes[0]).buffers.at(0).tolerance->rtol == 0.1);
  CHECK(task.compiler == CompilerChoice::nvcc);
  CHECK(task.include == std::vector{task.folder / "sub dir", task.folder / "inc"});
  CHECK(task.flags == std::vector<std::string>{"-DA=1", "-Xptxas=-O2", "--maxrregcount=64"});
  CHECK(task.guidance == "g");
  CHECK(task.setup->text == "ref.cu");
  CHECK(task.reference.kernel->text == "ref.cu\n//kf tune A = 1\n");
  CHECK(task.kernel->text == "k.cu\n//kf tune B = 2\n");
}

TEST_CASE("a task file may be saved and typed as people do") {
  const std::string text =
      "// A task.\r\n{\t\"kernel\": \"sub dir\\\\k\xC3\xA4se.cu\", /* \"a\": 1, */ \"guidance\": \"a // b, "
      "]\",\r\n"
      "\"args\": [{\"name\": \"y\", \"type\": \"Float32\", \"shape\": 4, \"access\": \"OUT\",}, // "
      "last\r\n],}";
  const Task task = TaskBench().load_text("\xEF\xBB\xBF" + text);
  CHECK(task.name == "t");
  CHECK(task.kernel->text == "sub dir/käse.cu");
  CHECK(task.guidance == "a // b, ]");
  CHECK(task.shapes == std::vector<Sizes>{{}});
  CHECK(instantiate(task, {}).buffers.at(0).bytes() == 16);
}

TEST_CASE("the extension or the task gives the language") {
  const TaskBench bench;
  CHECK(bench.load(R"("kernel": "k.cl")").kernel->language == Language::opencl);
  CHECK(bench.load(R"("kernel": "k.cpp")").kernel->language == Language::sycl);
  CHECK(bench.load(R"("kernel": ["k.txt", "k.cl"])").kernel->language == Language::opencl);
  CHECK(bench.load(R"("kernel": "k.txt", "language": "opencl")").kernel->language == Language::opencl);
  CHECK(bench.load(R"("kernel": null, "source": ["a", "b"], "language": "cuda")").kernel->text == "a\nb");
  CHECK_THAT(refusal([&] { load_task(bench.path() / "k.cu"); }), ContainsSubstring("kf init"));
  CHECK_THAT(refusal([&] { load_task(bench.path() / "none.json"); }),
             ContainsSubstring("none.json: cannot read"));
}

TEST_CASE("a kernel that is wrapped in a raw string for its host program is unwrapped") {
  const TempFolder folder;
  CHECK(load_source(folder.write("k.opencl", "// A.\nR\"x(\nint a;\n)x\"\n")).text ==
        "// A.\n    \nint a;\n   \n");
  CHECK(load_source(folder.write("k.cu", "auto a = R\"(b)\";")).text == "auto a = R\"(b)\";");
}

TEST_CASE("a header is one file, whichever link leads to it") {
  const TempFolder folder;
  folder.write("real/common.h", "#pragma once");
  folder.write("real/k.cu", "#include \"common.h\"\n#include <common.h>");
  fs::create_directory_symlink("real", folder.path() / "link");
  const Task task = parse_task(R"({"kernel": "link/k.cu", "include": "link"})", folder.path(), "task");
  CHECK(Candidate::parse(*task.kernel, task).headers().size() == 1);
}

TEST_CASE("broken JSON is refused with its line") {
  const Case bad =
      GENERATE(values<Case>({{"{\n/* a\nb */ \"a\": 1\n\"b\": 2}", "t.json:4:3: broken JSON"},
                             {"{\n\"a\": 1,\n \"\\u0061\": 2}", "t.json:3:2: the key \"a\" is given twice"},
                             {"{\"a\": -Infinity}", "a number must be finite"},
                             {"{'a': 1}", "plain double quotes"},
                             {"{\"a\": [,]}", "broken JSON"},
                             {"{\"a\": 1,,}", "broken JSON"},
                             {"{\"a\": 1e999}", "broken JSON"},
                             {"{} /* a", "never closed"},
                             {" // nothing", "empty"},
                             {"[]", "expected an object"},
                             {"{}", "needs a \"kernel\""},
                             {repeated("[", 100000), "nested deeper"},
                             {std::string(5 << 20, ' '), "larger than the limit"}}));
  CHECK_THAT(refusal([&] { TaskBench().load_text(bad.input); }),
             ContainsSubstring("t.json") && ContainsSubstring(bad.expected));
}

TEST_CASE("a bad key is refused with its path and cause") {
  const Case bad =
      GENERATE(values<Case>({{R"("shaeps": 1)", "did you mean \"shapes\""},
                             {R"("format": 2, "novel": 1)", "upgrade kf"},
                             {R"("gpus": 2)", "out of scope"},
                             {R"("kernel": "none.cu")", "kernel: "},
                             {R"("kernel": "k.txt")", "tells no language"},
                             {R"("kernel": 3)", "kernel: expected a text"},
                             {R"("kernel": "empty.cu")", "empty.cu is empty"},
                             {R"("source": "a")", "either"},
                             {R"("kernel": null, "source": "a")", "needs a \"language\""},
                             {R"("kernel": null, "directives": ["a"])", "there is none"},
                             {R"("shapes": [])", "at least one"},
                             {R"("shapes": [{"M": 1, "N": 1}, {"M": 1}])", "shapes[1]: \"N\" is missing"},
                             {R"("shapes": [{"M": 1.5, "N": 1}])", "shapes[0].M: expected a whole"},
                             {R"("shapes": [{"M": -1, "N": 1}])", "negative"},
                             {R"("shapes": [{"M": 4e9, "N": 4e9}])", "overflows"},
                             {R"("vary": {"n": [1, 2]})", "did you mean \"N\""},
                             {R"("vary": {"N": [2, 1]})", "2 is above 1"},
                             {R"("assume": ["N > 4"])", "assume[0]: `N > 4` with N=4"},
                             {R"("precision": "fats")", "did you mean \"fast\""},
                             {R"("tolerance": {"atol": -1})", "negative"},
                             {R"("include": ["none"])", "no such folder"},
                             {R"("setup": "k.cl")", "one device"},
                             {R"("reference": {})", "exactly one"},
                             {R"("reference": {"command": "python ref.py"})", "list of words"},
                             {R"("reference": {"files": {}})", "\"y\" is missing"},
                             {R"("reference": {"files": {"z": "x4.npy"}})", "not an output"},
                             {R"("operation": {"name": "none"})", "operation: unknown operation"},
                             {R"("flags": ["-rdc=true"])", "device-side launches"},
                             {R"("flags": ["-arch=sm_80"])", "leave this flag out"}}));
  CAPTURE(bad.input);
  CHECK_THAT(refusal([&] { TaskBench().load(bad.input); }),
             ContainsSubstring("t.json: ") && ContainsSubstring(bad.expected));
}

TEST_CASE("flags cannot run programs or touch files") {
  const std::string flag =
      GENERATE("-ccbin=sh", "--run", "-o out", "-Xcompiler=-fplugin=a.so", "--options-file=a", "-include a.h",
               "-keep", "-DA=$(id)", "-DA=`id`", "-DA=1,-MF,out", "-Xptxas=-o,out",
               "-Xptxas=-v,--options-file=a", "a.cu", "--pch-dir=a", "-std=", "-std -keep", "@a", "-D");
  CHECK_THAT(refusal([&] { TaskBench().load(fmt::format(R"("flags": ["{}"])", flag)); }),
             ContainsSubstring("t.json: flags: "));
}

TEST_CASE("a bad argument is refused with its path and cause") {
  const std::string buffer = R"("name": "a", "type": "f32", "shape": ["N"], )";
  const std::string output = buffer + R"("access": "out", )";
  const Case bad = GENERATE_COPY(
      values<Case>({{R"("name": "y", "type": "f32", "value": 1)", "already the name"},
                    {R"("name": "a b", "type": "f32")", "not a name"},
                    {R"("name": "a", "type": "f31")", "did you mean"},
                    {R"("name": "a", "type": "cudaTextureObject_t")", "plain buffer"},
                    {R"("name": "a", "type": "float**")", "store offsets"},
                    {R"("name": "a", "type": "f32")", "needs a \"shape\""},
                    {R"("name": "a", "type": "i8", "value": 200)", "does not fit"},
                    {R"("name": "a", "type": "i32", "value": "N / 3")", "cdiv"},
                    {R"("name": "a", "type": "f32", "value": 1, "access": "out")", "shape [1]"},
                    {R"("name": "N", "type": "i32", "value": 5)", "also a size"},
                    {R"("name": "N", "type": "i32", "shape": [1])", "name of a size"},
                    {R"("name": "a", "type": "f32", "shape": ["K"])", "unknown name \"K\""},
                    {R"("name": "a", "type": "f32", "shape": ["N - 5"])", "at least 0"},
                    {R"("name": "a", "type": "u8", "shape": [1], "range": [0.2, 0.8])", "no u8 value"},
                    {buffer + R"("acess": "in")", "did you mean \"access\""},
                    {buffer + R"("value": 0)", "for scalars"},
                    {buffer + R"("range": [1])", "[low, high]"},
                    {buffer + R"("region": [":"])", "for outputs"},
                    {buffer + R"("file": "x{M}.npy")", "x10.npy: there is no such file"},
                    {buffer + R"("file": "x{n}.npy")", "did you mean \"N\""},
                    {buffer + R"("file": "x4.npy", "range": [0, 1])", "never randomized"},
                    {output + R"("file": "x4.npy")", "inout"},
                    {output + R"("region": [":", ":"])", "2 slices for 1"},
                    {output + R"("region": ["::2"])", "step"},
                    {output + R"("compare": {"count": "z[0]"})", "not another output"},
                    {output + R"("compare": {"count": "y[40]"})", "outside y"},
                    {output + R"("compare": {"order": "any", "with": "y"})", "differ in size"}}));
  CAPTURE(bad.input);
  CHECK_THAT(refusal([&] { TaskBench().load(TaskBench::with_argument(bad.input)); }),
             ContainsSubstring("t.json: args[1]") && ContainsSubstring(bad.expected));
}

TEST_CASE("ranges, regions and comparisons are evaluated for the sizes") {
  const TaskBench bench;
  const BufferSpec spec =
      bench
          .instance(R"("type": "u8", "shape": ["M", "N", 1], "access": "inout", "range": [-5, "N - 0.5"],
      "region": ["2:-N // 2", -1], "compare": {"count": "y[3]", "order": "any", "with": "y"}, "tolerance": {"atol": 2})")
          .buffers.at(1);
  CHECK(spec.range->low == 0);
  CHECK(spec.range->high == 3);
  CHECK(spec.region_start == std::vector<std::int64_t>{2, 3, 0});
  CHECK(spec.region_stop == std::vector<std::int64_t>{8, 4, 1});
  CHECK((spec.compare.count_buffer == "y" && spec.compare.count_index == 3 && spec.compare.any_order));
  CHECK(spec.compare.with == std::vector<std::string>{"y"});
  CHECK(spec.tolerance->atol == 2);
  CHECK(Json(Json(spec).get<BufferSpec>()) == Json(spec));

  const BufferSpec empty =
      bench
          .instance(R"("type": "f32", "shape": ["N"], "access": "out", "region": ["8:-8"], "compare": false)")
          .buffers.at(1);
  CHECK(empty.region_start == empty.region_stop);
  CHECK_FALSE(empty.compare.enabled);
}

TEST_CASE("a scalar with a range is drawn from all of it") {
  const TaskBench bench;
  const Task task =
      bench.load(TaskBench::with_argument(R"("name": "a", "type": "i32", "value": 2, "range": [1, "N"])"));
  CHECK(describe(instantiate(task, task.shapes[0]).scalars.at("a")) == "2");
  Random random(1);
  std::set<std::string> drawn;
  for (int i = 0; i < 100; ++i)
    drawn.insert(describe(instantiate(task, task.shapes[0], &random).scalars.at("a")));
  CHECK(drawn == std::set<std::string>{"1", "2", "3", "4"});
}

TEST_CASE("a scalar with a size's name follows that size") {
  const Task task = TaskBench().load(TaskBench::with_argument(R"("name": "N", "type": "u64", "value": 4)"));
  CHECK(describe(instantiate(task, {{"M", 1}, {"N", 9}}).scalars.at("N")) == "9");
}

TEST_CASE("data files pin their sizes, and a command's files become absolute") {
  const TaskBench bench;
  const Task task =
      bench.load(TaskBench::with_argument(R"("name": "a", "type": "f32", "shape": [4], "file": "x{N}.npy")") +
                 R"(, "reference": {"command": ["python", "ref.py", "sub dir"]})");
  CHECK(expand_path(task.arguments[1].file, task.shapes[0]) == task.folder / "x4.npy");
  CHECK(pinned_sizes(task) == std::set<std::string>{"N"});
  CHECK(task.reference.command ==
        std::vector<std::string>{"python", (task.folder / "ref.py").string(), "sub dir"});
  CHECK(pinned_sizes(bench.load(R"("reference": {"files": {"y": "x4.npy"}})")).size() == 2);
}

TEST_CASE("an operation gives the arguments, and the user's must agree") {
  const TaskBench bench;
  const std::string operation = R"("kernel": null, "operation": "softmax", )";
  const Task task = bench.load(operation + R"("args": null)");
  CHECK(Json::parse(task.operation_json).at("name") == "softmax");
  CHECK(task.arguments.at(0).name == "x");
  const auto arguments = [](std::string_view type) {
    return fmt::format(R"("args": [{{"name": "x", "type": "{}", "shape": ["M", "N"], "range": [0, 1]}},
                                   {{"name": "y", "type": "f32", "shape": ["M", "N"], "access": "out"}}])",
                       type);
  };
  CHECK(bench.load(operation + arguments("f32")).arguments.at(0).range.has_value());
  CHECK_THAT(refusal([&] { bench.load(operation + arguments("f16")); }),
             ContainsSubstring("`x f16 [10, 4] in` disagrees"));
  CHECK_THAT(refusal([&] { bench.load(operation + R"("name": "n")"); }),
             ContainsSubstring("`x f32 [10, 4] in` is missing"));
  CHECK_THAT(refusal([&] { bench.load(operation + R"("args": null, "shapes": [{"M": 1}])"); }),
             ContainsSubstring("N is missing"));
}

TEST_CASE("the contract's hash follows what is asked, not where or how it starts") {
  const std::string command = R"("reference": {"command": ["python", "ref.py"]})";
  const std::string plain = hash_contract(TaskBench().load(""));
  CHECK(hash_contract(TaskBench().load(R"("name": "n", "kernel": "ref.cu", "shapes": [{"M": 1, "N": 2}])")) ==
        plain);
  CHECK(hash_contract(TaskBench().load(command)) == hash_contract(TaskBench().load(command)));
  std::set<std::string> hashes{plain};
  for (const std::string& keys :
       std::vector<std::string>{command, R"("precision": "fast")", R"("vary": {"N": [1, 9]})",
                                R"("assume": "N > 0")", R"("setup": "ref.cu")", R"("setup": "k.cu")",
                                R"("reference": {"kernel": "ref.cu"})", R"("tolerance": {"atol": 1})",
                                TaskBench::with_argument(R"("name": "a", "type": "f32", "value": 1)"),
                                TaskBench::with_argument(R"("name": "a", "type": "f32", "value": 2)")}) {
    CHECK(hashes.insert(hash_contract(TaskBench().load(keys))).second);
  }
}

TEST_CASE("a task with no output can be counted, but says why it cannot run") {
  CHECK_THAT(TaskBench().load(R"("args": [])").why_unrunnable, ContainsSubstring("no argument is an output"));
}

}  // namespace kf::test
