/* Building and registering board libraries from a test. */
#ifndef FABRICL_TEST_MMD_SUPPORT_H
#define FABRICL_TEST_MMD_SUPPORT_H

#include <dlfcn.h>
#include <unistd.h>

#include "harness.h"
#include "mock.h"

/* Compiles a library into the test's folder, and returns its full path. */
static inline char *build_library(const char *source, const char *name, const char *flag) {
    char *path = text_of("%s/%s", getcwd(NULL, 0), name);
    struct outcome built = RUN("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-Wl,-Bsymbolic", flag, "-I",
                               source_file("include"), source, "-o", path);
    if (built.status != 0) FAIL("%s", built.output);
    return path;
}

static inline char *build_mock(const char *name) { return build_library(source_file("test/mmd/mock.c"), name, "-O0"); }

static inline struct mock *load_mock(const char *path, int visibility) {
    void *library = dlopen(path, RTLD_NOW | visibility);
    if (!library) FAIL("%s", dlerror());
    struct mock *state = dlsym(library, "mock");
    state->rom = MOCK_ROM;
    return state;
}

/* Writes an .fcd file into the test's folder, which becomes the place to look. */
static inline void register_boards(const char *file, const char *text) {
    write_text(file, text);
    setenv("ACL_BOARD_VENDOR_PATH", getcwd(NULL, 0), 1);
}

/* Makes the mock the only board. */
static inline struct mock *use_mock(void) {
    char *path = build_mock("libmock.so");
    register_boards("mock.fcd", path);
    return load_mock(path, RTLD_LOCAL);
}

#endif
