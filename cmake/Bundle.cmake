# Runs as the wheel is installed, with the variables that Wheel.cmake sets. Copies
# in the libraries that Graft's own need, and the licence of everything bundled.

cmake_policy(VERSION 3.25)

# Copies the licence of the Debian package that holds a file, and the standard
# texts that it refers to.
function(bundle_licence path)
  file(REAL_PATH ${path} path)
  # A package may know /usr/lib as /lib.
  string(REGEX REPLACE "^/usr" "*" pattern ${path})
  execute_process(COMMAND dpkg-query --search ${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  set(licence /usr/share/doc/${package}/copyright)
  if(NOT EXISTS ${licence})
    message(WARNING "No licence was found for ${path}. Add it before you pass this wheel on.")
    return()
  endif()
  file(COPY_FILE ${licence} ${licence_folder}/${package}.txt)

  file(READ ${licence} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" references "${text}")
  foreach(reference IN LISTS references)
    if(EXISTS ${reference})
      cmake_path(GET reference FILENAME name)
      file(COPY_FILE ${reference} ${licence_folder}/common-licenses/${name})
    endif()
  endforeach()
endfunction()

file(MAKE_DIRECTORY ${licence_folder}/common-licenses)

# Every library but those that the manylinux policy says all systems have.
file(GET_RUNTIME_DEPENDENCIES MODULES ${native_files} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+|z)\\.so" "^libgraft_")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${library_folder}/${name})
endforeach()

foreach(path IN LISTS libraries embedded_files)
  bundle_licence(${path})
endforeach()

# nanobind comes from pip. It holds robin-map, whose licence opens its header.
file(GLOB nanobind_licence ${nanobind_folder}/../nanobind-*.dist-info/licenses/LICENSE)
file(COPY_FILE ${nanobind_licence} ${licence_folder}/nanobind.txt)
file(READ ${nanobind_folder}/ext/robin_map/include/tsl/robin_map.h header)
string(FIND "${header}" "#ifndef" length)
string(SUBSTRING "${header}" 0 ${length} notice)
file(WRITE ${licence_folder}/robin-map.txt "${notice}")
