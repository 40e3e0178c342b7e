# A project of its own, since everything in it needs clang's instrumentation. See README.md.
cmake_minimum_required(VERSION 3.25)
project(kf_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)
add_subdirectory(../.. kf EXCLUDE_FROM_ALL)

add_library(parsers STATIC ../task/parsers.cpp ../support/temp_folder.cpp)
target_include_directories(parsers PUBLIC ..)
target_link_libraries(parsers PUBLIC kf_task)

foreach(parser text expression task t1 kernel npy signature)
  add_executable(fuzz_${parser} fuzz.cpp)
  target_compile_definitions(fuzz_${parser} PRIVATE KF_FUZZ_PARSER="${parser}")
  target_link_libraries(fuzz_${parser} PRIVATE parsers)
endforeach()
