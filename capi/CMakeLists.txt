file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(kf_capi OBJECT ${sources})
kf_compile_by_folder(kf_capi)
target_link_libraries(kf_capi PRIVATE kf_engine kf_options)
target_precompile_headers(kf_capi REUSE_FROM kf_base)

add_library(kf SHARED)
add_library(kf::kf ALIAS kf)
target_include_directories(kf PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(kf PRIVATE kf_capi)
target_link_options(kf PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
set_target_properties(kf PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 DEFINE_SYMBOL ""
                                    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

include(${PROJECT_SOURCE_DIR}/cmake/StaticLibrary.cmake)
