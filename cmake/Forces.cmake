# Reads src/forces/table.def. Sets md_force_sources to the C files of the forces' folders, and writes
# two headers into the build folder:
#   force_table.h     for each kind, a macro that applies its argument to every force of that kind
#   force_formulas.h  the formula.h of every force that has one
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

set(folder ${PROJECT_SOURCE_DIR}/src/forces)
set(kinds bonded interlayer pair wall sphere)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/table.def)
file(STRINGS ${folder}/table.def lines REGEX "^[^#]")
foreach(line ${lines})
  if(NOT line MATCHES "^([a-z][a-z0-9_]*) +([a-z]+) *$" OR NOT CMAKE_MATCH_2 IN_LIST kinds)
    message(FATAL_ERROR "table.def: \"${line}\" is not a name followed by one of: ${kinds}")
  endif()
  set(name ${CMAKE_MATCH_1})
  set(kind ${CMAKE_MATCH_2})
  string(APPEND forces_${kind} " X(${name})")
  if(NOT kind MATCHES "bonded|interlayer")
    string(APPEND formulas "#include \"forces/${name}/formula.h\"\n")
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/${name}/*.c)
  list(APPEND md_force_sources ${sources})
  if(EXISTS ${folder}/${name}/builtin.cmake)
    include(${folder}/${name}/builtin.cmake)
    list(APPEND md_force_sources ${CMAKE_CURRENT_BINARY_DIR}/md_${name}_builtin.c)
  endif()
endforeach()

foreach(kind ${kinds})
  string(TOUPPER ${kind} upper)
  string(APPEND table "#define MD_${upper}_FORCES(X)${forces_${kind}}\n")
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/force_table.h CONTENT "${table}")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/generated/force_formulas.h CONTENT "${formulas}")
