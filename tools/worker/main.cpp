// kf-worker: the process in which candidates are compiled and run. libkf starts it; users do not.
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include "device/plugin/arguments.hpp"
#include "worker/protocol.hpp"
#include "worker/serve.hpp"

int main(int count, char** words) {
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() < 4) {
      std::fprintf(stderr, "kf-worker %s is started by kf; run `kf --help` instead\n",
                   std::string(kf::worker_version).c_str());
      return 2;
    }
    kf::serve({std::stoi(arguments[0]), static_cast<kf::Language>(std::stoi(arguments[1])), arguments[2],
               arguments[3], kf::plugin::parse_arguments(std::span(arguments).subspan(4))});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kf-worker: %s\n", error.what());
    return 1;
  }
}
