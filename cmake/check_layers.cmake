# Fails the build if a module reaches past the folders that it declares in tuner/CMakeLists.txt, or does work that
# belongs to one other folder. FOLDER names the module, and the file LISTS sets its `files` and its `visible` folders.
cmake_minimum_required(VERSION 3.22)
include(${LISTS})

# Refuses the lines that match `pattern`, unless this module is `owner`.
function(reserve file owner pattern what)
  file(STRINGS ${file} lines REGEX "${pattern}" LIMIT_COUNT 1)
  if(lines AND NOT FOLDER STREQUAL owner)
    message(SEND_ERROR "${file}: ${what} belongs in ${owner}/: ${lines}")
  endif()
endfunction()

foreach(file IN LISTS files)
  reserve(${file} platform "^#include <(sys/.*|unistd.h|fcntl.h|dlfcn.h|sched.h|poll.h|csignal|signal.h)>"
          "a call to the operating system")
  reserve(${file} opencl "^#include (<CL/|\"opencl/(bindings|opencl_device))" "a call to OpenCL")
  reserve(${file} cuda "^#include \"cuda/(driver|cuda_device|nvrtc)" "a call to CUDA")
  reserve(${file} db "^#include <sqlite|[\"( ](SELECT|INSERT|UPDATE|DELETE|PRAGMA) " "SQL")
  file(STRINGS ${file} includes REGEX "^#include <cltune/")
  list(FILTER includes EXCLUDE REGEX "cltune/(types|tuning_types|error)\\.hpp")
  if(includes AND NOT FOLDER MATCHES "^api/")
    message(SEND_ERROR "${file}: the public API stands on top, so ${FOLDER}/ may use only its plain types and errors: "
                       "${includes}")
  endif()
  file(STRINGS ${file} includes REGEX "^#include \"[^\"]*/")
  foreach(line IN LISTS includes)
    string(REGEX MATCH "\"(expr/array|api/[a-z]+|[a-z_]+)/" ignored "${line}")
    if(NOT CMAKE_MATCH_1 IN_LIST visible)
      message(SEND_ERROR "${file}: ${FOLDER}/ may not use ${CMAKE_MATCH_1}/ (see tuner/CMakeLists.txt): ${line}")
    endif()
  endforeach()
endforeach()
