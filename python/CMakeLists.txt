# The Python package and its programs outside a wheel. They are only copied, so a build needs no Python.
if(SKBUILD)
  return()
endif()

function(md_write_launchers folder python to_package)
  set(module mdrun.plot)
  configure_file(launcher.in ${folder}/md-plot @ONLY)
  set(module mdrun.convert)
  configure_file(launcher.in ${folder}/md-convert-ase @ONLY)
endfunction()

# In the build tree: links to the sources, and the Python that was found.
find_package(Python3 COMPONENTS Interpreter QUIET)
if(NOT Python3_FOUND)
  set(Python3_EXECUTABLE python3)
endif()
set(Python3_EXECUTABLE ${Python3_EXECUTABLE} PARENT_SCOPE)
md_write_launchers(${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${Python3_EXECUTABLE} ../python)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} mdrun/*.py mdrun/plot)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mdrun)
foreach(source ${sources})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ../../lib/libmdrun.so ${CMAKE_CURRENT_BINARY_DIR}/mdrun/libmdrun.so SYMBOLIC)

set(home ${CMAKE_INSTALL_DATADIR}/md-run/python)
file(RELATIVE_PATH to_package ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/md-run/python)
md_write_launchers(${CMAKE_CURRENT_BINARY_DIR}/installed python3 ${to_package})
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/installed/md-plot
  ${CMAKE_CURRENT_BINARY_DIR}/installed/md-convert-ase TYPE BIN)
install(DIRECTORY mdrun DESTINATION ${home} PATTERN __pycache__ EXCLUDE)
if(TARGET mdrun)
  file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_DATADIR}/md-run/python/mdrun
    ${CMAKE_INSTALL_FULL_LIBDIR}/libmdrun.so)
  file(CREATE_LINK ${to_library} ${CMAKE_CURRENT_BINARY_DIR}/installed/libmdrun.so SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed/libmdrun.so DESTINATION ${home}/mdrun)
endif()
