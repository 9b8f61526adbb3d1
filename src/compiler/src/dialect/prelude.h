/* Intel's built-in functions, as macros. The compiler takes the definitions that a program uses
   and does not make itself. Each is one paragraph. The four functions that move items take a
   channel's address, an item's address and its size. */

void __fabricl_source_read(__constant void *, __private void *, unsigned);
void __fabricl_source_write(__constant void *, __private void *, unsigned);
int __fabricl_source_try_read(__constant void *, __private void *, unsigned);
int __fabricl_source_try_write(__constant void *, __private void *, unsigned);
__local void *__fabricl_source_local(unsigned long);
unsigned __fabricl_compute_id(unsigned) __attribute__((const));
#define __fabricl_item(channel) __typeof_unqual__(*(channel))
#define __fabricl_move(how, channel, item) __fabricl_source_##how(channel, &item, sizeof item)
#define __fabricl_blocks(pipe) ((ulong)(pipe) >> 53 & 1)

#define read_channel_intel(channel) ({ \
    __fabricl_item(channel) __got; \
    __fabricl_move(read, channel, __got); \
    __got; })

#define read_channel_nb_intel(channel, valid) ({ \
    __fabricl_item(channel) __got = {}; \
    *(valid) = __fabricl_move(try_read, channel, __got); \
    __got; })

#define write_channel_intel(channel, ...) ({ \
    __fabricl_item(channel) __put = (__VA_ARGS__); \
    __fabricl_move(write, channel, __put); })

#define write_channel_nb_intel(channel, ...) ({ \
    __fabricl_item(channel) __put = (__VA_ARGS__); \
    (bool)__fabricl_move(try_write, channel, __put); })

#define read_pipe(pipe, place) ({ \
    __fabricl_item(pipe) __got; \
    bool __done = __fabricl_blocks(pipe) ? (__fabricl_move(read, pipe, __got), 1) \
                                         : __fabricl_move(try_read, pipe, __got); \
    if (__done) *(place) = __got; \
    __done ? 0 : -1; })

#define write_pipe(pipe, place) ({ \
    __fabricl_item(pipe) __put = *(place); \
    bool __done = __fabricl_blocks(pipe) ? (__fabricl_move(write, pipe, __put), 1) \
                                         : __fabricl_move(try_write, pipe, __put); \
    __done ? 0 : -1; })

#define get_compute_id(dimension) ((size_t)__fabricl_compute_id(dimension))

#define __fpga_reg(...) (__VA_ARGS__)

#define __builtin_fpga_reg(...) (__VA_ARGS__)

#define __pipelined_load(place) (*(place))

#define __prefetching_load(place) (*(place))

#define __burst_coalesced_load(place) (*(place))

#define __burst_coalesced_cached_load(place, cache_bytes) (*(place))

#define __pipelined_store(place, ...) ((void)(*(place) = (__VA_ARGS__)))

#define __burst_coalesced_store(place, ...) ((void)(*(place) = (__VA_ARGS__)))
