# Sets `result` to the Debian package that installed the file, as NAME or NAME:ARCHITECTURE.
function(find_owner result file)
  file(REAL_PATH "${file}" path)
  # dpkg knows some files of /usr/lib by their path in /lib, which is a link to it.
  string(REGEX REPLACE "^/usr/" "/" other_path "${path}")
  execute_process(COMMAND dpkg-query --search "${path}" "${other_path}" OUTPUT_VARIABLE owners ERROR_QUIET)
  if(NOT owners MATCHES "(^|\n)([^ \n]+): /")
    message(FATAL_ERROR "No Debian package holds ${path}, so its licence is not known.")
  endif()
  set(${result} "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# Fills the folder with the licences of the files that follow it, and with a list of their source packages.
function(copy_licences folder)
  set(packages "")
  foreach(file IN LISTS ARGN)
    find_owner(package "${file}")
    list(APPEND packages "${package}")
  endforeach()
  list(REMOVE_DUPLICATES packages)

  # The copyright files refer to these texts.
  file(COPY /usr/share/common-licenses DESTINATION "${folder}")
  foreach(package IN LISTS packages)
    string(REGEX REPLACE ":.*" "" name "${package}")
    file(COPY_FILE "/usr/share/doc/${name}/copyright" "${folder}/${name}.copyright")
  endforeach()
  execute_process(COMMAND dpkg-query --show "--showformat=\${Package} \${source:Package}=\${source:Version}\n" ${packages}
                  OUTPUT_FILE "${folder}/sources.txt" COMMAND_ERROR_IS_FATAL ANY)
endfunction()
