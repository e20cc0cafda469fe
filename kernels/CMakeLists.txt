add_library(md_kernel_flags INTERFACE)
target_include_directories(md_kernel_flags INTERFACE .)
target_compile_options(md_kernel_flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:
  -fmad=false -lineinfo $<$<BOOL:${MD_WERROR}>:--Werror=all-warnings>>)
target_link_libraries(md_kernel_flags INTERFACE md_flags CUDA::cudart_static)

# The object libraries NAME_0 and NAME_1, of the sources in each precision.
function(md_compile_kernels name relocatable)
  foreach(double 0 1)
    add_library(${name}_${double} OBJECT ${ARGN})
    target_compile_definitions(${name}_${double} PRIVATE MD_DOUBLE=${double})
    target_link_libraries(${name}_${double} PRIVATE md_kernel_flags)
    set_target_properties(${name}_${double} PROPERTIES CUDA_SEPARABLE_COMPILATION ${relocatable})
  endforeach()
endfunction()

# A static library of both.
function(md_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg RELOCATABLE "" "")
  md_compile_kernels(${name} ${arg_RELOCATABLE} ${arg_UNPARSED_ARGUMENTS})
  add_library(${name} STATIC $<TARGET_OBJECTS:${name}_0> $<TARGET_OBJECTS:${name}_1>)
  target_link_libraries(${name} PUBLIC md_kernel_flags)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CUDA
    CUDA_SEPARABLE_COMPILATION ${arg_RELOCATABLE} CUDA_RESOLVE_DEVICE_SYMBOLS ${arg_RELOCATABLE})
endfunction()

md_add_kernels(md_kernels arrange.cu build_tiles.cu flat.cu flat_coupled.cu launchers.cu
  lists.cu pair_list.cu persistent.cu persistent_coupled.cu transfer.cu untiled.cu untiled_bonds.cu)
target_sources(md_kernels PRIVATE sort.cu)

# A program links one of these two.
md_add_kernels(md_no_dynamic RELOCATABLE no_dynamic.cu)
md_add_kernels(md_dynamic RELOCATABLE dynamic.cu unfused_dynamic.cu)

# Both the host and the parent grids launch these kernels.
md_compile_kernels(md_children TRUE interlayer.cu nep.cu nep_network.cu rebo.cu unfused.cu)
foreach(library md_no_dynamic md_dynamic)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:md_children_0> $<TARGET_OBJECTS:md_children_1>)
endforeach()
find_library(MD_CUDADEVRT cudadevrt HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
target_link_libraries(md_dynamic PUBLIC ${MD_CUDADEVRT})
