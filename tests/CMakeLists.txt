find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# The tests' own code is slow to optimise, and gains little by it.
if(NOT KUBESTOW_SANITIZE)
  add_compile_options(-O1)
elseif(NOT KUBESTOW_SANITIZE MATCHES fuzzer-no-link)
  add_compile_options(-O0)
endif()

file(GLOB targets CONFIGURE_DEPENDS fuzz/*.cc)
list(FILTER targets EXCLUDE REGEX "/main\\.cc$")
add_library(fuzz_targets STATIC ${targets})
set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD ON)
target_include_directories(fuzz_targets PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(fuzz_targets PUBLIC KUBESTOW_FUZZ_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs")
target_link_libraries(fuzz_targets PUBLIC kubestow_kube kubestow_workload)
if(KUBESTOW_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz fuzz/main.cc)
  target_link_libraries(fuzz PRIVATE fuzz_targets -fsanitize=fuzzer)
endif()

file(GLOB sources CONFIGURE_DEPENDS unit/*.cc support/*.cc)
add_executable(kubestow_tests ${sources})
set_target_properties(kubestow_tests PROPERTIES UNITY_BUILD ON)
# Only one test reads the path that fuzz_targets defines, so only it is compiled again in another checkout.
set_source_files_properties(unit/fuzz_inputs_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(kubestow_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(kubestow_tests PRIVATE kubestow_report kubestow_control fuzz_targets GTest::gtest_main
                      GTest::gmock rapidcheck hwy::hwy)
embed_data(kubestow_tests tests/unit/karpenter-allocatable.txt karpenter_allocatable)
add_test(NAME unit COMMAND kubestow_tests)

add_executable(bare_parse EXCLUDE_FROM_ALL bench/bare_parse.cc)
target_link_libraries(bare_parse PRIVATE simdjson::simdjson PkgConfig::yaml mimalloc)
