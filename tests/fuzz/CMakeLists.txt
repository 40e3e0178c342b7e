# A project of its own, since everything in it needs clang's instrumentation. See README.md.
cmake_minimum_required(VERSION 3.25)
project(kf_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)
add_subdirectory(../.. kf EXCLUDE_FROM_ALL)
# Instrumenting the standard headers once for each file would take most of the build.
set_target_properties(kf_task PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 32)

file(GLOB csv_sources ../../lib/search/measured/*.cpp)
add_library(parsers OBJECT fuzz.cpp ../task/parsers.cpp ../support/temp_folder.cpp ../../lib/search/tune/history.cpp
                           ${csv_sources})
target_include_directories(parsers PRIVATE ..)
target_link_libraries(parsers PUBLIC kf_task)

foreach(parser text expression task t1 kernel npy signature formula csv)
  add_executable(fuzz_${parser})
  target_link_libraries(fuzz_${parser} PRIVATE parsers)
endforeach()

add_executable(fuzz_llm fuzz_llm.cpp ../llm/parsers.cpp ../llm/scripted_server.cpp)
target_include_directories(fuzz_llm PRIVATE ..)
target_link_libraries(fuzz_llm PRIVATE kf_llm)
