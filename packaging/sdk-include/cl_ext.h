/* Intel's SDK declared its extensions in this header, so programs expect them without asking. */
#pragma GCC system_header
#include_next <CL/cl_ext.h>
#include <CL/cl_ext_intelfpga.h>
