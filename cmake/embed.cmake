# Builds a file of the project into `target` as the constant kubestow::embedded::<name>, in "embedded/<name>.h".
function(embed_data target file name)
  set(source "${PROJECT_SOURCE_DIR}/${file}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.h" @ONLY CONTENT [[
#pragma once
namespace kubestow::embedded {
inline constexpr const char* @name@ = R"data(@text@)data";
}
]])
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
