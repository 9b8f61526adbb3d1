/* The log, the trace and the report of leaks. Each is set up, and ends, with its process. */
#include "harness.h"

static void work_and_leak(void) {
    struct rig rig = rig_open();
    cl_program program = rig_build(&rig, "kernel void twice(global int *n) { *n *= 2; }", NULL);
    cl_kernel kernel = kernel_of(program, "twice");
    int word = 21;
    cl_mem buffer = rig_buffer(&rig, sizeof word, &word);
    SET_ARG(kernel, 0, buffer);
    rig_launch(&rig, kernel, 1, 1);
    rig_read(&rig, buffer, sizeof word, &word);
    CHECK_ERR(clEnqueueMarker(rig.queue, NULL), CL_INVALID_VALUE);
    CHECK_CL(clReleaseProgram(program));
    rig_close(&rig);
    exit(word == 42 ? 0 : 1);
}

static char *output_with(const char *name, const char *value) {
    setenv(name, value, 1);
    struct outcome child = run_forked(work_and_leak);
    if (child.status != 0) {
        FAIL("%s", child.output);
    }
    return child.output;
}

TEST_ONCE(the_driver_is_silent_unless_asked) {
    CHECK_EQ(strlen(output_with("FABRICL_LOG", "")), 0);
    CHECK_CONTAINS(output_with("FABRICL_LOG", "error"), "clEnqueueMarker: the place for the event is NULL");
    CHECK_CONTAINS(output_with("FABRICL_LOG", "trace"), "clCreateKernel");
    CHECK_CONTAINS(output_with("FABRICL_LOG", "loud"), "FABRICL_LOG is \"loud\"");
    unsetenv("FABRICL_LOG");
    CHECK_CONTAINS(output_with("ACL_CONTEXT_CALLBACK_DEBUG", "1"), "clEnqueueMarker");
}

TEST_ONCE(leaks_are_reported_at_exit) {
    setenv("FABRICL_FINDINGS", "findings.txt", 1);
    CHECK_CONTAINS(output_with("FABRICL_CHECK", "1"), "objects leaked at exit: 1 cl_mem, 1 cl_kernel\n");
    CHECK_EQ(strcmp(read_file("findings.txt", NULL), "objects leaked at exit: 1 cl_mem, 1 cl_kernel\n"), 0);
}

TEST_ONCE(the_trace_has_calls_commands_and_kernels) {
    char *summary = output_with("FABRICL_TRACE", "a trace.json");
    CHECK_CONTAINS(summary, "trace written to a trace.json");
    CHECK_CONTAINS(summary, "    twice  ");
    size_t size;
    char *trace = read_file("a trace.json", &size);
    CHECK(trace[0] == '[' && strcmp(trace + size - 4, "}\n]\n") == 0);
    CHECK_CONTAINS(trace, "\"name\":\"clEnqueueNDRangeKernel\"");
    CHECK_CONTAINS(trace, "\"name\":\"twice\"");
    CHECK_CONTAINS(trace, "\"name\":\"read buffer\"");
    CHECK_CONTAINS(trace, "\"name\":\"device 0, queue 1\"");
    CHECK_CONTAINS(trace, "program");
}

TEST_ONCE(a_trace_that_cannot_be_written_does_no_harm) {
    CHECK_CONTAINS(output_with("FABRICL_TRACE", "no/such/folder.json"), "cannot write the trace no/such/folder.json");
    CHECK_CONTAINS(output_with("FABRICL_TRACE", "/dev/full"), "the trace /dev/full is incomplete");
}
