/* Altering images, for the tests of programs, globals and pipes. */
#ifndef FABRICL_TEST_IMAGES_H
#define FABRICL_TEST_IMAGES_H

#include "harness.h"

struct image {
    unsigned char *bytes;
    size_t size;
};

static inline struct image image_of(const struct rig *rig, const char *source, const char *options) {
    struct image image;
    cl_program program = rig_build(rig, source, options);
    image.bytes = program_image(program, &image.size);
    CHECK_CL(clReleaseProgram(program));
    return image;
}

/* Overwrites the first or the last place that holds `old` with `new`, which is as long. */
static inline void image_patch(struct image image, const char *old, const char *new, bool last) {
    size_t length = strlen(old);
    unsigned char *found = NULL;
    CHECK_EQ(strlen(new), length);
    for (size_t at = 0; at + length <= image.size && (last || !found); at++)
        if (memcmp(image.bytes + at, old, length) == 0) found = image.bytes + at;
    if (!found) FAIL("the image does not hold \"%s\"", old);
    memcpy(found, new, length);
}

/* An image as Intel's compiler would leave it: without the section of our own. */
static inline struct image foreign_image_of(const struct rig *rig, const char *source, const char *options) {
    struct image image = image_of(rig, source, options);
    image_patch(image, ".fabricl.metadata", ".somebody.elses.x", true);
    return image;
}

/* Tries to make a program of the image, and returns the code. */
static inline cl_int image_try(const struct rig *rig, struct image image, cl_program *program) {
    cl_int error, status = 1;
    const unsigned char *bytes = image.bytes;
    *program = clCreateProgramWithBinary(rig->context, 1, &rig->device, &image.size, &bytes, &status, &error);
    CHECK_EQ(status, error);
    CHECK_EQ(*program != NULL, error == CL_SUCCESS);
    return error;
}

/* Runs a kernel whose only argument is `global int *`, and returns what it stores there. */
static inline int run_for_int(const struct rig *rig, cl_program program, const char *name) {
    int value = -1;
    cl_kernel kernel = kernel_of(program, name);
    cl_mem out = rig_buffer(rig, sizeof value, &value);
    SET_ARG(kernel, 0, out);
    rig_launch(rig, kernel, 1, 1);
    rig_read(rig, out, sizeof value, &value);
    CHECK_CL(clReleaseMemObject(out));
    CHECK_CL(clReleaseKernel(kernel));
    return value;
}

static inline cl_program from_source(const struct rig *rig, const char *source) {
    cl_int error;
    cl_program program = clCreateProgramWithSource(rig->context, 1, &source, NULL, &error);
    CHECK_CL(error);
    return program;
}

#endif
