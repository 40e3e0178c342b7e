cmake_minimum_required(VERSION 3.25)
project(kf VERSION 0.1.0 DESCRIPTION "Makes GPU kernels faster and checks that they are still right" LANGUAGES C CXX)

option(KF_BUILD_TESTS "Build the tests, examples and benchmarks (needs Catch2 3)" OFF)
option(KF_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(KF_WITH_CUDA "Build the CUDA back end if the CUDA Toolkit is found" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(lib)

if(KF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
