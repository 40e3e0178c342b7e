# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_KF_IS && cmake --build build && build/launch_c scale.json
cmake_minimum_required(VERSION 3.25)
project(kf_embedding_examples C CXX)

if(NOT TARGET kf::kf)
  find_package(kf REQUIRED)
endif()
find_package(OpenCL REQUIRED)
find_package(CUDAToolkit 12.0 QUIET)

add_executable(launch_c launch.c)
target_link_libraries(launch_c PRIVATE kf::kf OpenCL::OpenCL)

add_executable(launch_cpp launch.cpp)
target_link_libraries(launch_cpp PRIVATE kf::kf OpenCL::OpenCL)
target_compile_features(launch_cpp PRIVATE cxx_std_17)

if(TARGET CUDA::cudart_static)
  add_executable(launch_cuda launch_cuda.cpp)
  target_link_libraries(launch_cuda PRIVATE kf::kf CUDA::cudart_static)
  target_compile_features(launch_cuda PRIVATE cxx_std_17)
endif()
