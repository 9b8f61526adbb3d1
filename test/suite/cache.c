/* The disk cache of builds. Whatever is wrong with it, builds must give right results. */
#include "images.h"

#include <glob.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SOURCE[] = "#include \"value.h\"\nkernel void value(global int *out) { *out = VALUE; }";

static struct rig rig_with_cache(const char *folder) {
    setenv("FABRICL_CACHE_DIR", folder, 1);
    mkdir("first", 0700);
    mkdir("second dir", 0700);
    write_text("second dir/value.h", "#define VALUE 1\n");
    return rig_open();
}

static int build_and_run(const struct rig *rig) {
    return run_for_int(rig, rig_build(rig, SOURCE, "-I first -I \"second dir\""), "value");
}

static glob_t entries(void) {
    glob_t found = {0};
    glob("cache/*/*.build", 0, NULL, &found);
    return found;
}

static ino_t identity(const char *path) {
    struct stat facts;
    CHECK_EQ(stat(path, &facts), 0);
    return facts.st_ino;
}

TEST_ONCE(cache_serves_a_build_until_an_include_changes) {
    struct rig rig = rig_with_cache("cache");
    CHECK_EQ(build_and_run(&rig), 1);
    CHECK_EQ(entries().gl_pathc, 1);
    const char *entry = entries().gl_pathv[0];
    ino_t stored = identity(entry);
    CHECK_EQ(build_and_run(&rig), 1);
    CHECK_EQ(identity(entry), stored);

    write_text("second dir/value.h", "#define VALUE 2\n");
    CHECK_EQ(build_and_run(&rig), 2);
    write_text("first/value.h", "#define VALUE 3\n");
    CHECK_EQ(build_and_run(&rig), 3);
}

TEST_ONCE(cache_keeps_the_log) {
    struct rig rig = rig_with_cache("cache");
    for (int round = 0; round < 2; round++)
        CHECK_CONTAINS(build_log(rig_build(&rig, "#warning remember me\nkernel void k(void) {}", NULL), rig.device), "remember me");
}

TEST_ONCE(cache_damage_costs_only_a_build) {
    struct rig rig = rig_with_cache("cache");
    CHECK_EQ(build_and_run(&rig), 1);
    const char *entry = entries().gl_pathv[0];
    size_t size, mended;
    char *content = read_file(entry, &size);
    content[size / 2] ^= 1;
    write_bytes(entry, content, size);
    CHECK_EQ(build_and_run(&rig), 1);
    write_bytes(entry, content, 10);
    CHECK_EQ(build_and_run(&rig), 1);
    read_file(entry, &mended);
    CHECK(mended > 10);
    CHECK_EQ(unlink(entry) | mkdir(entry, 0700), 0);
    CHECK_EQ(build_and_run(&rig), 1);
}

TEST_ONCE(cache_that_cannot_be_written_is_passed_over) {
    write_text("a file", "");
    struct rig rig = rig_with_cache("a file/cache");
    CHECK_EQ(build_and_run(&rig), 1);
    CHECK(strcmp(last_message(), "") == 0);
}

TEST_ONCE(cache_without_write_permission_is_passed_over) {
    /* Without its capabilities, root too obeys permissions. The driver is loaded before they go. */
    struct rig rig = rig_with_cache("cache");
    rig_build(&rig, "kernel void first(void) {}", NULL);
    CHECK_EQ(RUN("sh", "-c", "rm -r cache && mkdir -m 500 cache").status, 0);
    struct __user_cap_header_struct self = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    CHECK_EQ(syscall(SYS_capset, &self, none), 0);
    CHECK_EQ(build_and_run(&rig), 1);
    CHECK_EQ(entries().gl_pathc, 0);
}

TEST_ONCE(cache_can_be_turned_off) {
    setenv("FABRICL_CACHE_MIB", "0", 1);
    struct rig rig = rig_with_cache("cache");
    CHECK_EQ(build_and_run(&rig), 1);
    CHECK_EQ(access("cache", F_OK), -1);
}

TEST_ONCE(cache_is_shared_by_processes_that_build_at_once) {
    setenv("FABRICL_CACHE_DIR", "cache", 1);
    write_text("value.h", "#define VALUE 5\n");
    for (int child = 0; child < 4; child++) {
        if (fork() != 0) continue;
        struct rig rig = rig_open();
        for (int round = 0; round < 3; round++) CHECK_EQ(run_for_int(&rig, rig_build(&rig, SOURCE, "-I."), "value"), 5);
        _exit(0);
    }
    for (int child = 0, status; child < 4; child++) CHECK(wait(&status) > 0 && status == 0);
    CHECK_EQ(entries().gl_pathc, 1);
}

/* A write past the limit would end the application with SIGXFSZ. */
TEST_ONCE(cache_with_no_room_for_an_entry_is_passed_over) {
    struct rig rig = rig_with_cache("cache");
    CHECK_EQ(run_for_int(&rig, rig_build(&rig, "kernel void k(global int *out) { *out = 0; }", NULL), "k"), 0);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, RLIM_INFINITY}), 0);
    CHECK_EQ(build_and_run(&rig), 1);
    CHECK_EQ(entries().gl_pathc, 1);
}

TEST_ONCE(compiler_that_is_killed_between_builds_is_started_again) {
    setenv("FABRICL_CACHE_MIB", "0", 1);
    struct rig rig = rig_with_cache("cache");
    for (int round = 0; round < 3; round++) {
        rig_build(&rig, "kernel void k(void) {}", NULL);
        /* Nothing has been launched, so the compiler is this process's only child. */
        FILE *children = fopen(text_of("/proc/self/task/%d/children", getpid()), "r");
        pid_t compiler;
        CHECK(children && fscanf(children, "%d", &compiler) == 1 && fclose(children) == 0);
        CHECK_EQ(kill(compiler, SIGKILL), 0);
    }
    CHECK_EQ(build_and_run(&rig), 1);
}
