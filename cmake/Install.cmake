include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kf)
install(TARGETS kf EXPORT kf_targets)
install(TARGETS kf_cli kf_worker_program)
install(DIRECTORY include/kf TYPE INCLUDE)
install(EXPORT kf_targets NAMESPACE kf:: FILE kfConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(kfConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kfConfigVersion.cmake DESTINATION ${package_folder})
