# cltune_embed(TARGET NAME [BASE folder] FILES file...)
# Compiles spaces, their sources and exported databases into a target. The header NAME.h declares NAME, a list for
# cltune::KernelOptions::files() and cltune_add_files(). Each file goes by its path from BASE, which must hold them all.
# BASE is the current source folder by default. The files are embedded again whenever they change.
function(cltune_embed target name)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "BASE" "FILES")
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$" OR NOT ARG_FILES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "write cltune_embed(TARGET NAME [BASE folder] FILES file...), where NAME is a C identifier")
  endif()
  get_filename_component(base "${CMAKE_CURRENT_SOURCE_DIR}/." ABSOLUTE)
  if(ARG_BASE)
    get_filename_component(base "${ARG_BASE}" ABSOLUTE)
  endif()
  set(paths "")
  set(names "")
  foreach(file IN LISTS ARG_FILES)
    get_filename_component(path "${file}" ABSOLUTE BASE_DIR "${base}")
    file(RELATIVE_PATH relative "${base}" "${path}")
    if(relative MATCHES "^[.][.]/")
      message(FATAL_ERROR "cltune_embed: ${path} is outside ${base}; give a BASE that holds every file")
    endif()
    list(APPEND paths "${path}")
    list(APPEND names "${relative}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/cltune_embed/${target}")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(source "${folder}/${name}.cpp")
  if(C IN_LIST languages)
    set(source "${folder}/${name}.c")
  endif()
  file(CONFIGURE OUTPUT "${folder}/${name}.h" @ONLY CONTENT [[
#pragma once
#include <cltune/kernel.h>
#ifdef __cplusplus
extern "C" {
#endif
extern const cltune_file @name@[];
#ifdef __cplusplus
}
#endif
]])
  add_custom_command(OUTPUT "${source}" DEPENDS ${paths} VERBATIM COMMENT "Embedding ${name}"
    COMMAND "${CMAKE_COMMAND}" "-DBASE=${base}" "-DNAMES=${names}" "-DNAME=${name}" "-DOUTPUT=${source}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()

# The build runs this file as a script, to write the source. Names are written as bytes too, so none needs escaping.
if(CMAKE_SCRIPT_MODE_FILE)
  set(text "#include \"${NAME}.h\"\n")
  set(entries "")
  set(k 0)
  foreach(name IN LISTS NAMES)
    string(HEX "${name}" name_bytes)
    file(READ "${BASE}/${name}" file_bytes HEX)
    foreach(kind name file)
      string(REGEX REPLACE "(................................)" "\\1\n" bytes "${${kind}_bytes}")
      string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
      string(APPEND text "static const unsigned char ${NAME}_${kind}_${k}[] = {\n${bytes}0};\n")
    endforeach()
    string(APPEND entries "  {(const char*)${NAME}_name_${k}, ${NAME}_file_${k}, sizeof ${NAME}_file_${k} - 1},\n")
    math(EXPR k "${k} + 1")
  endforeach()
  file(WRITE "${OUTPUT}" "${text}const cltune_file ${NAME}[] = {\n${entries}  {NULL, NULL, 0}};\n")
endif()
