# `cpack` in the build folder makes a .tar.gz, and a .deb where Debian's tools are installed.
set(CPACK_GENERATOR TGZ)
find_program(KF_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(KF_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_VENDOR "The kf project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR} CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_DESCRIPTION "A library with a C API, and a command, that tune CUDA, OpenCL and SYCL kernels.")
set(CPACK_PACKAGE_FILE_NAME kf-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_IGNORE_FILES /\\.git /\\.deps/ ${PROJECT_SOURCE_DIR}/build[^/]*/ __pycache__)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# These are loaded or started at run time, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, libcurl4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "pocl-opencl-icd, oclgrind, libnats-dev")

include(CPack)
