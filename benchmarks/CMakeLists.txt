# Benchmarks that reach below kf.h. They are built with the tests, and by `./dev bench`.
add_executable(kf_confirm_pairs EXCLUDE_FROM_ALL confirmation/confirm_pairs.cpp)
target_link_libraries(kf_confirm_pairs PRIVATE kf_engine kf_options)
add_executable(kf_profile_many EXCLUDE_FROM_ALL profile/profile_many.cpp)
target_link_libraries(kf_profile_many PRIVATE kf_engine kf_options)

if(KF_BUILD_TESTS)
  add_custom_target(kf_benchmarks ALL DEPENDS kf_confirm_pairs kf_profile_many)
else()
  add_custom_target(kf_benchmarks DEPENDS kf_confirm_pairs kf_profile_many)
endif()

add_executable(kf_fleet_simulation EXCLUDE_FROM_ALL fleet/simulation.cpp)
target_link_libraries(kf_fleet_simulation PRIVATE kf_evaluate kf_options)
add_dependencies(kf_benchmarks kf_fleet_simulation)

add_executable(kf_start_search EXCLUDE_FROM_ALL large_space/start_search.cpp)
target_link_libraries(kf_start_search PRIVATE kf_search kf_options)
add_dependencies(kf_benchmarks kf_start_search)
