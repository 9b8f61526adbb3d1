/* Runs the tests, each in its own process and folder.
 *
 *   suite [-b DESCRIPTION]... [-j JOBS] [-t SECONDS] [-x FILE] [-v] [FILTER]...
 *
 * A test runs if its name, "file/test", contains any filter. Each -b adds a run of the TEST tests on
 * that board. -v shows every test's time and output. Each line of the file of -x has a filter, a
 * space, and the reason for skipping what it selects. */
#include "harness.h"

#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SKIPPED_STATUS = 77, MAX_JOBS = 64 };

struct test {
    char *name;
    void (*body)(void);
    bool every_board;
};

struct job {
    pid_t process; /* 0 if the slot is free */
    char *label, *folder;
    double started;
};

static struct test *tests;
static size_t test_count;
static struct job jobs[MAX_JOBS];
static int job_limit = 2, time_limit = 300, passed, failed, skipped;
static bool verbose;
static const char *exclusions = "";

void test_register(const char *file, const char *name, void (*body)(void), bool every_board) {
    const char *topic = basename(file);
    tests = realloc(tests, ++test_count * sizeof *tests);
    tests[test_count - 1] = (struct test){text_of("%.*s/%s", (int)strcspn(topic, "."), topic, name), body, every_board};
}

void test_fail(const char *file, int line, const char *format, ...) {
    va_list values;
    fflush(NULL);
    fprintf(stderr, "%s:%d: ", file, line);
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    if (*last_message()) fprintf(stderr, "the context's last message: %s\n", last_message());
    _exit(1);
}

void test_skip(const char *reason) {
    printf("%s\n", reason);
    exit(SKIPPED_STATUS);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *folder) { nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS); }

static void report(struct job *job, int status) {
    double seconds = now() - job->started;
    char *output = read_file(text_of("%s.log", job->folder), NULL);
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0) {
        passed++;
        if (verbose) printf("ok      %s (%.2f s)\n%s", job->label, seconds, output);
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED_STATUS) {
        skipped++;
        printf("skipped %s: %s", job->label, output);
    } else {
        failed++;
        printf("FAILED  %s (%.2f s)\n%s", job->label, seconds, output);
        if (WIFSIGNALED(status))
            printf("%s\n", seconds >= time_limit ? "the time limit ended it" : strsignal(WTERMSIG(status)));
    }
    fflush(stdout);
    kill(-job->process, SIGKILL);
    remove_tree(job->folder);
    job->process = 0;
}

/* Waits until at most `busy` tests are running, and returns a free slot. */
static struct job *drain_to(int busy) {
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    for (;;) {
        struct job *free_slot = NULL;
        int running = 0, status;
        for (struct job *job = jobs; job < jobs + job_limit; job++) {
            if (job->process && waitpid(job->process, &status, WNOHANG) > 0) report(job, status);
            if (job->process && now() - job->started > time_limit) kill(job->process, SIGKILL);
            if (job->process) running++;
            else free_slot = job;
        }
        if (running <= busy) {
            sigprocmask(SIG_UNBLOCK, &child_ended, NULL);
            return free_slot;
        }
        sigtimedwait(&child_ended, NULL, &(struct timespec){.tv_sec = 1});
    }
}

/* Skips the running test if a line of `exclusions` selects it. */
static void skip_if_excluded(const struct test *test) {
    for (char *line = strtok(strdup(exclusions), "\n"); line; line = strtok(NULL, "\n")) {
        char *filter = strsep(&line, " ");
        if (line && *filter != '#' && strstr(test->name, filter)) test_skip(line + strspn(line, " "));
    }
}

static void start(const struct test *test, const char *board, const char *scratch) {
    static int serial;
    struct job *job = drain_to(job_limit - 1);
    job->label = board ? text_of("%s on %s", test->name, basename(board)) : test->name;
    job->folder = text_of("%s/%d", scratch, serial++);
    job->started = now();
    fflush(NULL);
    job->process = fork();
    CHECK(job->process >= 0);
    if (job->process) return;

    setpgid(0, 0);
    CHECK(freopen("/dev/null", "r", stdin) && freopen(text_of("%s.log", job->folder), "a", stdout));
    setvbuf(stdout, NULL, _IOLBF, 0);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    CHECK(mkdir(job->folder, 0700) == 0 && chdir(job->folder) == 0);
    if (board) setenv("FABRICL_SIM_BOARD", board, 1);
    skip_if_excluded(test);
    test->body();
    exit(0);
}

static bool selected(const struct test *test, char **filters) {
    for (char **filter = filters; *filter; filter++)
        if (strstr(test->name, *filter)) return true;
    return !*filters;
}

int main(int argc, char **argv) {
    char **boards = calloc(argc, sizeof *boards); /* the first, NULL, is the default board */
    int board_count = 1;
    for (int option; (option = getopt(argc, argv, "b:j:t:x:v")) != -1;) {
        if (option == 'b') CHECK((boards[board_count++] = realpath(optarg, NULL)));
        else if (option == 'j') job_limit = atoi(optarg);
        else if (option == 't') time_limit = atoi(optarg);
        else if (option == 'x') exclusions = read_file(optarg, NULL);
        else if (option == 'v') verbose = true;
        else return 2;
    }
    CHECK(job_limit >= 1 && job_limit <= MAX_JOBS);

    char *scratch = text_of("%s/fabricl-suite-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    CHECK(mkdtemp(scratch));
    setenv("OCL_ICD_VENDORS", built_file("libfabricl.so"), 0);
    setenv("XDG_CACHE_HOME", text_of("%s/cache", scratch), 1);
    /* Tests must never reach a real board that this machine has registered. */
    setenv("FABRICL_LINUX_BOARDS", scratch, 1);
    setenv("ACL_BOARD_VENDOR_PATH", text_of("%s/no-boards", scratch), 1);

    for (int board = 0; board < board_count; board++)
        for (struct test *test = tests; test < tests + test_count; test++)
            if (selected(test, argv + optind) && (board == 0 || test->every_board)) start(test, boards[board], scratch);
    drain_to(0);
    remove_tree(scratch);
    printf("suite: %d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed > 0 || passed + skipped == 0;
}
