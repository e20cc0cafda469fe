cmake_minimum_required(VERSION 3.22)
project(md-run VERSION 0.1.0 DESCRIPTION "Molecular dynamics of graphene" LANGUAGES C)

option(MD_STATIC "Link HDF5, libconfig, LAPACK and FFTW statically, for machines without them" OFF)
option(MD_AVX "On x86-64, also build the cpu backend for AVX2 and AVX-512" ON)
option(MD_SANITIZE "Build the host code with ASan and UBSan" OFF)
option(MD_FUZZ "Build the libFuzzer targets; needs clang and MD_SANITIZE" OFF)
option(MD_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

# Contraction is off so that a formula rounds alike wherever it is inlined. The -fno flags change no
# result. They let loops with square roots and selections vectorise, and calls be inlined.
add_library(md_flags INTERFACE)
target_include_directories(md_flags INTERFACE src src/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(md_flags INTERFACE
  $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE MD_VERSION="${PROJECT_VERSION}">)
target_compile_options(md_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
  -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition
  $<$<BOOL:${MD_WERROR}>:-Werror>>)
if(MD_SANITIZE)
  set(sanitizers -fsanitize=address -fsanitize=undefined -fsanitize=float-cast-overflow
    -fno-sanitize-recover=all)
  target_compile_options(md_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitizers};-g1>")
  target_link_options(md_flags INTERFACE "$<HOST_LINK:${sanitizers}>")
endif()

if(MD_FUZZ)
  target_compile_options(md_flags INTERFACE -fsanitize=fuzzer-no-link)
endif()

if(MD_CUDA)
  add_subdirectory(kernels)
endif()
add_subdirectory(src)
add_subdirectory(tools)
add_subdirectory(python)
include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
