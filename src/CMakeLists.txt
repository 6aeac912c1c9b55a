add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(KUBESTOW_WERROR)
  add_compile_options(-Werror)
endif()

# The compiler spends most of its time in the libraries' headers, so it takes several files at once.
set(CMAKE_UNITY_BUILD ON)
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 8)
endif()

# A folder is one library. Its headers are reached through a link of its own, so that an #include of a folder that it
# does not name here fails to compile, and it can name only those listed before it.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cc")
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(kubestow_${name} STATIC ${sources})
  set(headers "${CMAKE_CURRENT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${headers}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${name}" "${headers}/${name}" SYMBOLIC)
  target_include_directories(kubestow_${name} PUBLIC "${headers}")
  foreach(used IN LISTS ARGN)
    if(used MATCHES "^kubestow_" AND NOT TARGET ${used})
      message(FATAL_ERROR "${name} cannot use ${used}, which is not listed before it")
    endif()
  endforeach()
  target_link_libraries(kubestow_${name} ${ARGN})
endfunction()

add_folder(model PUBLIC absl::flat_hash_map absl::flat_hash_set absl::hash absl::int128 absl::strings fmt::fmt
           PRIVATE absl::time)
add_folder(machines PUBLIC kubestow_model)
foreach(table IN ITEMS instance-types ec2-labels gce-machine-types azure-vm-sizes)
  string(MAKE_C_IDENTIFIER ${table} name)
  embed_data(kubestow_machines data/${table}.txt ${name})
endforeach()
add_folder(network PUBLIC kubestow_machines)
add_folder(manifest PUBLIC kubestow_network nlohmann_json::nlohmann_json PRIVATE absl::time simdjson::simdjson PkgConfig::yaml
           PkgConfig::re2)
embed_data(kubestow_manifest data/workload-kinds.yaml workload_kinds)
embed_data(kubestow_manifest data/kept-fields.yaml kept_fields)
add_folder(workload PUBLIC kubestow_machines)
add_folder(schedule PUBLIC kubestow_workload absl::inlined_vector absl::node_hash_map PRIVATE hwy::hwy)
# Highway includes this file once for each instruction set.
set_source_files_properties(schedule/kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# At -O2, GCC leaves the bitset loops scalar.
set_source_files_properties(schedule/node_set.cc PROPERTIES COMPILE_OPTIONS -O3)
add_folder(capacity PUBLIC kubestow_schedule kubestow_network PRIVATE PkgConfig::clp)
add_folder(simulate PUBLIC kubestow_capacity TBB::tbb)
add_folder(advise PUBLIC kubestow_simulate kubestow_manifest)
add_folder(report PUBLIC kubestow_advise)
foreach(part IN ITEMS frame.html style.css dom.js lists.js blocks.js cluster.js map.js details.js trace.js main.js)
  string(MAKE_C_IDENTIFIER ${part} name)
  embed_data(kubestow_report src/report/html/${part} ${name})
endforeach()
add_folder(control PUBLIC kubestow_model nlohmann_json::nlohmann_json)
add_folder(kube PUBLIC kubestow_manifest PRIVATE absl::time CURL::libcurl)
add_folder(cloud PUBLIC kubestow_kube PRIVATE absl::time pugixml::pugixml)
add_folder(operate PUBLIC kubestow_cloud kubestow_control kubestow_report PRIVATE absl::time OpenSSL::SSL PkgConfig::httplib
           PkgConfig::re2 prometheus-cpp::core spdlog::spdlog)
add_folder(cli PUBLIC kubestow_operate PRIVATE absl::time CLI11::CLI11)
target_compile_definitions(kubestow_kube PUBLIC KUBESTOW_VERSION="${PROJECT_VERSION}")

add_executable(write_manual cli/manual/main.cc)
target_link_libraries(write_manual PRIVATE kubestow_cli)

add_executable(kubestow cli/main.cc)
target_link_libraries(kubestow PRIVATE kubestow_cli)
if(KUBESTOW_SANITIZE)
  target_compile_definitions(kubestow PRIVATE KUBESTOW_SANITIZED)
else()
  # Reading a large dump is mostly small allocations, which mimalloc serves much faster than glibc.
  target_link_libraries(kubestow PRIVATE mimalloc)
endif()
# Symbols are bound at the start, so that no first call in a hot loop pays for it, and their table is read-only.
target_link_options(kubestow PRIVATE LINKER:-z,now,-z,relro)
set_target_properties(kubestow PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
