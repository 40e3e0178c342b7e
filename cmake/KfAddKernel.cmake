include_guard(GLOBAL)

option(KF_TUNE "Let kf_add_kernel tune a kernel during the build if its lock is missing or stale" OFF)

# kf_add_kernel(<name> TASK <file> LOCK <file> [LANGUAGE cuda|opencl]
#               [OPTIONS <flag of kf optimize>...] [ARCHITECTURES <number>...])
#
# Adds the static library <name>, built from the lock with no GPU, whose header is "<name>.h". The target
# <name>_tune updates the lock, and kf_tune does so for every kernel. docs/embedding.md says more.
function(kf_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TASK;LOCK;LANGUAGE" "OPTIONS;ARCHITECTURES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kf_add_kernel(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT arg_TASK OR NOT arg_LOCK)
    message(FATAL_ERROR "kf_add_kernel(${name}): give both TASK and LOCK")
  elseif(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "kf_add_kernel(${name}): the name must be a C identifier, since functions are named for it")
  endif()
  get_filename_component(task "${arg_TASK}" ABSOLUTE)
  get_filename_component(lock "${arg_LOCK}" ABSOLUTE)
  if(NOT EXISTS "${task}")
    message(FATAL_ERROR "kf_add_kernel(${name}): there is no task file ${task}")
  endif()
  string(TOLOWER "${arg_LANGUAGE}" language)
  if(NOT language)
    _kf_guess_language("${task}" "${lock}" language)
  endif()
  if(NOT language MATCHES "^(cuda|opencl)$")
    message(FATAL_ERROR "kf_add_kernel(${name}): give LANGUAGE cuda or LANGUAGE opencl")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/kf_kernels/${name}")
  file(MAKE_DIRECTORY "${folder}")
  if(language STREQUAL "cuda")
    find_package(CUDAToolkit 12 REQUIRED)
    # How many files a lock gives is known only once kf has run, so the script compiles them into one object.
    set(product "${folder}/${name}.o")
    set(libraries CUDA::cudart_static stdc++ m)
  else()
    find_package(OpenCL REQUIRED)
    set(product "${folder}/${name}_launch.c")
    set(libraries OpenCL::OpenCL m)
  endif()
  if(NOT "${arg_OPTIONS}" MATCHES "--device")
    list(APPEND arg_OPTIONS --device ${language})
  endif()
  set(tune optimize "${task}" --lock "${lock}" ${arg_OPTIONS})

  set(settings "")
  foreach(variable name task lock folder language tune KF_TUNE arg_ARCHITECTURES CUDAToolkit_NVCC_EXECUTABLE
                   CMAKE_CUDA_HOST_COMPILER CMAKE_LINKER)
    string(APPEND settings "set(${variable} [==[${${variable}}]==])\n")
  endforeach()
  file(WRITE "${folder}/settings.cmake" "${settings}")
  # It runs in every build, because only kf knows which files a task reads. It leaves unchanged files alone.
  add_custom_target(${name}_export
    COMMAND "${CMAKE_COMMAND}" "-Dkf=$<TARGET_FILE:kf::cli>" "-Dsettings=${folder}/settings.cmake"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/KfBuildKernel.cmake"
    BYPRODUCTS "${product}" "${folder}/${name}.h"
    COMMENT "Checking the lock of ${name}"
    VERBATIM)
  add_dependencies(${name}_export kf::cli)

  add_library(${name} STATIC "${product}")
  add_dependencies(${name} ${name}_export)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} PUBLIC ${libraries})
  set(host_language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(host_language C)
  endif()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${host_language} POSITION_INDEPENDENT_CODE ON)
  if(language STREQUAL "opencl")
    set_source_files_properties("${product}" PROPERTIES LANGUAGE ${host_language})
  endif()

  add_custom_target(${name}_tune COMMAND kf::cli ${tune} USES_TERMINAL VERBATIM)
  if(NOT TARGET kf_tune)
    add_custom_target(kf_tune)
  endif()
  add_dependencies(kf_tune ${name}_tune)
endfunction()

# kf itself may not be built yet. An operation has no language of its own, so there the lock tells.
function(_kf_guess_language task lock result)
  foreach(file "${task}" "${lock}")
    if(EXISTS "${file}")
      file(READ "${file}" text)
      string(TOLOWER "${text}" text)
      string(REGEX MATCH "\\.cuh?\"|\"cuda\"" cuda "${text}")
      string(REGEX MATCH "\\.(cl|ocl|opencl)\"|\"opencl\"" opencl "${text}")
      if(cuda AND NOT opencl)
        set(${result} cuda PARENT_SCOPE)
        return()
      elseif(opencl AND NOT cuda)
        set(${result} opencl PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()
