# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_KF_IS && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(kf_plugin_examples C)

if(NOT TARGET kf::kf)
  find_package(kf REQUIRED)
endif()
find_package(OpenCL REQUIRED)
set(CMAKE_C_STANDARD 99)

foreach(kind strategy template evaluator model)
  add_executable(example_${kind} ${kind}.c)
  target_link_libraries(example_${kind} PRIVATE kf::kf)
endforeach()

# Workers load these, so they take kf's headers and not its library.
foreach(kind backend profiler)
  add_library(example_${kind} MODULE ${kind}.c)
  target_include_directories(example_${kind} PRIVATE $<TARGET_PROPERTY:kf::kf,INTERFACE_INCLUDE_DIRECTORIES>)
endforeach()
target_link_libraries(example_backend PRIVATE OpenCL::OpenCL)
