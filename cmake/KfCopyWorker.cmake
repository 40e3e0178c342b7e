# The copy comes before TARGET is built, and so must not depend on it.
cmake_policy(SET CMP0112 NEW)

# kf_copy_worker(TARGET) keeps a copy of kf-worker beside TARGET's file. A program or library that links
# kf::static looks for it there.
function(kf_copy_worker target)
  add_custom_target(${target}_kf_worker
    COMMAND ${CMAKE_COMMAND} -E make_directory $<TARGET_FILE_DIR:${target}>
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:kf::worker> $<TARGET_FILE_DIR:${target}>
    VERBATIM)
  add_dependencies(${target} ${target}_kf_worker)
endfunction()
