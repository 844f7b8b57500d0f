# Gives one of our targets the project's warnings.
function(cltune_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers $<$<BOOL:${CLTUNE_WERROR}>:-Werror>)
  # GCC 12 reports overlapping copies inside std::string where there are none (GCC bug 105329).
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
endfunction()

# cltune_module(NAME SOURCES file... [USES target...] [PRIVATE target...])
# Declares the folder's target, cltune_NAME. USES are visible in its headers; PRIVATE are not.
function(cltune_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;PRIVATE" ${ARGN})
  add_library(cltune_${name} STATIC ${ARG_SOURCES})
  target_include_directories(cltune_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tuner
                                                   ${PROJECT_SOURCE_DIR}/tuner/include)
  target_link_libraries(cltune_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  set_target_properties(cltune_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  cltune_warnings(cltune_${name})
endfunction()

# Makes a text file available to a target as a string literal: #include "FILE.inc".
function(cltune_embed target file)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${file}.inc CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# Makes a shared library that exports only what the public headers declare, and is known to users as cltune::NAME.
# Its C++ headers need the feature STANDARD. SOVERSION rises when a program must be compiled again to use it.
function(cltune_shared_library target name standard soversion)
  add_library(cltune::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/tuner/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # A project in C alone has no C++ compiler, and CMake refuses to ask a feature of none.
  target_compile_features(${target} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:${standard}>)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--gc-sections LINKER:--as-needed LINKER:--no-undefined
                                        LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} VERSION ${soversion}.${PROJECT_VERSION} SOVERSION ${soversion} LINK_DEPENDS ${exports}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  cltune_warnings(${target})
endfunction()
