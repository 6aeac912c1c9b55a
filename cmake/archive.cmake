# CPack runs this script between staging the files and packing them. For the archive, it adds all that the program
# would otherwise take from the host: the shared libraries and the dynamic loader, with their licences.
cmake_minimum_required(VERSION 3.25)
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()
set(root "${CPACK_TEMPORARY_DIRECTORY}")

file(MAKE_DIRECTORY "${root}/lib")
file(RENAME "${root}/bin/kubestow" "${root}/lib/kubestow")
file(COPY_FILE "${CPACK_KUBESTOW_LAUNCHER}" "${root}/bin/kubestow")

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${root}/lib/kubestow" RESOLVED_DEPENDENCIES_VAR libraries)
# The host's modules for name lookup may need these parts of glibc, which must be of the same version as the rest.
set(libc ${libraries})
list(FILTER libc INCLUDE REGEX "/libc\\.so\\.6$")
cmake_path(GET libc PARENT_PATH glibc_folder)
foreach(part IN ITEMS libdl.so.2 libpthread.so.0 libresolv.so.2 librt.so.1)
  list(APPEND libraries "${glibc_folder}/${part}")
endforeach()

foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  # The process is listed under the loader's name, by which `pgrep kubestow` should find it.
  if(name MATCHES "^ld-linux")
    set(name kubestow-loader)
  endif()
  file(COPY_FILE "${library}" "${root}/lib/${name}")
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/licences.cmake")
# The last two libraries are all headers, so their code is in the program itself.
copy_licences("${root}/share/doc/kubestow/libraries" ${libraries} /usr/include/CLI/CLI.hpp /usr/include/nlohmann/json.hpp)

# krew refuses an archive that holds a link.
file(GLOB_RECURSE paths "${root}/*")
foreach(path IN LISTS paths)
  if(IS_SYMLINK "${path}")
    file(REAL_PATH "${path}" target)
    file(REMOVE "${path}")
    file(COPY_FILE "${target}" "${path}")
  endif()
endforeach()
