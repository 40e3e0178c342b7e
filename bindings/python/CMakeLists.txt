# Puts the library, the worker and the command into the wheel. pyproject.toml at the root points here.
cmake_minimum_required(VERSION 3.25)
project(kf_wheel LANGUAGES NONE)

set(KF_PREBUILT "" CACHE PATH "A finished build folder whose programs to take, in place of compiling kf")
if(KF_PREBUILT)
  get_filename_component(built ${KF_PREBUILT} ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR}/../..)
  if(NOT EXISTS ${built}/bin/kf)
    message(FATAL_ERROR "KF_PREBUILT: ${built} holds no bin/kf; run ./dev build first")
  endif()
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags")
  enable_language(C CXX)
  set(built ${PROJECT_BINARY_DIR}/kf)
  add_subdirectory(../.. ${built} EXCLUDE_FROM_ALL)
  add_custom_target(kf_programs ALL DEPENDS kf_cli)
endif()

# The programs find one another by relative paths. A wheel holds no links, so the library goes by its soname.
install(CODE "
  set(native \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/kf/native\")
  file(MAKE_DIRECTORY \"\${native}/bin\" \"\${native}/lib\")
  foreach(file bin/kf bin/kf-worker lib/libkf.so.0)
    file(COPY_FILE \"${built}/\${file}\" \"\${native}/\${file}\")
  endforeach()")
