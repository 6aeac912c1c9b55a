find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cc support/*.cc)
add_executable(kubestow_tests ${sources})
set_target_properties(kubestow_tests PROPERTIES UNITY_BUILD OFF)
target_include_directories(kubestow_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(kubestow_tests PRIVATE -O1)
target_link_libraries(kubestow_tests PRIVATE kubestow_operate GTest::gtest_main GTest::gmock
                      rapidcheck hwy::hwy)
add_test(NAME unit COMMAND kubestow_tests)

add_executable(bare_parse EXCLUDE_FROM_ALL bench/bare_parse.cc)
target_link_libraries(bare_parse PRIVATE simdjson::simdjson PkgConfig::yaml mimalloc)
