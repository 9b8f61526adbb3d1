# find_package(fabricl) defines these targets:
#   fabricl::OpenCL   the ICD loader, with fabricl's extension headers
#   fabricl::driver   the driver itself, to link with in place of the loader
#   fabricl::command  the fabricl command
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)

if(NOT TARGET fabricl::OpenCL)
  get_filename_component(_fabricl_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)

  add_library(fabricl::OpenCL INTERFACE IMPORTED)
  set_target_properties(fabricl::OpenCL PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_fabricl_prefix}/include"
    INTERFACE_LINK_LIBRARIES OpenCL::OpenCL)

  add_library(fabricl::driver SHARED IMPORTED)
  set_target_properties(fabricl::driver PROPERTIES
    IMPORTED_LOCATION "${_fabricl_prefix}/lib/fabricl/libfabricl.so"
    IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${_fabricl_prefix}/include;${OpenCL_INCLUDE_DIRS}")

  add_executable(fabricl::command IMPORTED)
  set_target_properties(fabricl::command PROPERTIES IMPORTED_LOCATION "${_fabricl_prefix}/bin/fabricl")
  unset(_fabricl_prefix)
endif()
