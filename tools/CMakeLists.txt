add_executable(kf_worker_program worker/main.cpp)
target_link_libraries(kf_worker_program PRIVATE kf_worker kf_options)
set_target_properties(kf_worker_program PROPERTIES OUTPUT_NAME kf-worker)
add_dependencies(kf kf_worker_program)

# The command is a client like any other: it sees kf.h and nothing of lib/.
add_executable(kf_cli kf/main.cpp kf/commands.cpp kf/interrupts.cpp kf/progress.cpp kf/summary.cpp)
target_link_libraries(kf_cli PRIVATE kf::kf kf_options CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
target_compile_options(kf_cli PRIVATE -O1)
set_target_properties(kf_cli PROPERTIES OUTPUT_NAME kf INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
