# Script mode, for kf_add_kernel: checks the lock, exports it, and compiles what CUDA needs.
cmake_minimum_required(VERSION 3.20)
include("${settings}")

macro(export_kernel)
  execute_process(
    COMMAND "${kf}" export "${lock}" --check --task "${task}" --device ${language} --name ${name} --out "${folder}" --json
    RESULT_VARIABLE status OUTPUT_VARIABLE result ERROR_VARIABLE problem)
endmacro()

export_kernel()
if(status EQUAL 2 AND KF_TUNE)
  # Two searches at once would spoil each other's times.
  file(LOCK "${CMAKE_BINARY_DIR}/kf_tune.lock")
  execute_process(COMMAND "${kf}" ${tune} COMMAND_ERROR_IS_FATAL ANY)
  export_kernel()
endif()
if(NOT status EQUAL 0)
  # A line that starts with a space is printed as it is.
  string(REPLACE "\n" "\n " problem "${problem}")
  message(FATAL_ERROR " ${problem}To tune on this machine, build the target ${name}_tune, or configure with -DKF_TUNE=ON.")
endif()
if(NOT language STREQUAL "cuda")
  return()
endif()

set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" -c -Xcompiler=-fPIC)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
file(SHA256 "${folder}/${name}.h" header_hash)
string(JSON sources GET "${result}" launchers 0 sources)
string(JSON last LENGTH "${sources}")
math(EXPR last "${last} - 1")
set(objects "")
foreach(index RANGE ${last})
  string(JSON file GET "${sources}" ${index} file)
  string(JSON is_start GET "${sources}" ${index} is_start)
  string(JSON flags GET "${sources}" ${index} flags)
  string(REGEX MATCHALL "-[^\"]+" flags "${flags}")
  foreach(arch IN LISTS arg_ARCHITECTURES)
    if(is_start AND NOT flags MATCHES "code=sm_${arch}a?(;|$)")
      list(APPEND flags "-gencode=arch=compute_${arch},code=[sm_${arch},compute_${arch}]")
    endif()
  endforeach()
  file(SHA256 "${folder}/${file}" hash)
  string(SHA256 key "${hash} ${header_hash} ${nvcc} ${flags}")
  string(SUBSTRING ${key} 0 16 key)
  if(NOT EXISTS "${folder}/objects/${key}.o")
    message(STATUS "Compiling ${file}")
    file(MAKE_DIRECTORY "${folder}/objects")
    execute_process(COMMAND ${nvcc} ${flags} ${file} -o objects/draft WORKING_DIRECTORY "${folder}"
                    COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME "${folder}/objects/draft" "${folder}/objects/${key}.o")
  endif()
  list(APPEND objects "objects/${key}.o")
endforeach()
# A kernel's file may hold host code that needs other libraries. Only what the launcher reaches is kept.
set(roots create destroy scratch_bytes launch explain)
list(TRANSFORM roots PREPEND "--undefined=${name}_")
execute_process(COMMAND "${CMAKE_LINKER}" -r --gc-sections ${roots} ${objects} -o objects/draft
                WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND "${CMAKE_COMMAND}" -E copy_if_different objects/draft ${name}.o WORKING_DIRECTORY "${folder}"
                COMMAND_ERROR_IS_FATAL ANY)
