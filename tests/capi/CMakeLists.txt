# Programs that see only the public headers. tests/e2e runs them.
find_package(OpenCL REQUIRED)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-pedantic-errors)
link_libraries(kf_options)

add_executable(capi_test capi_test.c)
add_executable(capi_callbacks_test callbacks_test.c)
add_executable(capi_hosts_test hosts_test.c)
add_executable(capi_wrapper_test wrapper_test.cpp)
add_executable(example_tune ${PROJECT_SOURCE_DIR}/examples/c_program/tune.c)
set(programs capi_test capi_callbacks_test capi_hosts_test capi_wrapper_test example_tune)
foreach(program IN LISTS programs)
  target_link_libraries(${program} PRIVATE kf::kf Threads::Threads)
endforeach()
# This client was written against the first released header, and is never built against another.
target_include_directories(capi_test BEFORE PRIVATE released)
target_link_libraries(capi_hosts_test PRIVATE OpenCL::OpenCL)

add_library(capi_fake_plugin MODULE fake_plugin.c)
target_include_directories(capi_fake_plugin PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/embed embed)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugins plugins)

add_custom_target(capi_programs DEPENDS ${programs} capi_fake_plugin launch_c launch_cpp example_strategy
                  example_template example_evaluator example_model example_backend example_profiler)
