/* The host's calls on image objects and samplers. Kernels' use of them is in sampling.c. */
#include "image_objects.h"
#include "memory.h"

static struct rig rig;
static const cl_image_format WORDS = {CL_R, CL_UNSIGNED_INT32};

enum { ROW = 16, SLICE = 8 * ROW, MOST = 8 * SLICE };

/* An image of up to 13 x 7 x 5 words, and what it should hold, with the pitches ROW and SLICE. */
struct modelled {
    cl_mem image;
    cl_mem_object_type type;
    size_t size[3];
    cl_uint model[MOST], host[MOST];
};

static bool has_slices(cl_mem_object_type type) { return type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY; }

/* OpenCL's two pitches for rows and slices that lie so many words apart. */
#define PITCHES(type, row, slice) \
    (type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 0 : 4 * (row)), (type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 4 * (row) : has_slices(type) ? 4 * (slice) : 0)

static void copy_region(cl_uint *to, size_t to_row, size_t to_slice, const cl_uint *from, size_t from_row, size_t from_slice,
                        const size_t region[3]) {
    for (size_t z = 0; z < region[2]; z++)
        for (size_t y = 0; y < region[1]; y++) memcpy(to + z * to_slice + y * to_row, from + z * from_slice + y * from_row, 4 * region[0]);
}

static cl_uint *at(cl_uint *words, const size_t origin[3]) { return words + origin[0] + origin[1] * ROW + origin[2] * SLICE; }

static struct modelled *modelled(cl_mem_object_type type, const size_t size[3], cl_mem_flags flags, uint64_t *seed) {
    struct modelled *it = calloc(1, sizeof *it);
    for (int i = 0; i < MOST; i++) it->model[i] = it->host[i] = (cl_uint)next_random(seed);
    cl_image_desc shape = shape_of(it->type = type, memcpy(it->size, size, sizeof it->size));
    shape.image_row_pitch = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 * ROW : 4 * ROW;
    shape.image_slice_pitch = type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 4 * ROW : has_slices(type) ? 4 * SLICE : 0;
    it->image = new_image(&rig, flags, WORDS, shape, it->host);
    return it;
}

static void check_model(struct modelled *it) {
    cl_uint found[MOST];
    memcpy(found, it->model, sizeof found);
    copy_region(found, ROW, SLICE, (cl_uint[ROW]){0}, 0, 0, it->size);
    CHECK_CL(clEnqueueReadImage(rig.queue, it->image, CL_TRUE, XYZ(0, 0, 0), it->size, PITCHES(it->type, ROW, SLICE), found, NO_EVENTS));
    CHECK(!memcmp(found, it->model, sizeof found));
}

static void random_command(struct modelled *it, struct modelled *other, cl_mem buffer, uint64_t *seed) {
    size_t origin[3], source[3], region[3], row, slice;
    for (int axis = 0; axis < 3; axis++) {
        region[axis] = 1 + next_random(seed) % it->size[axis];
        origin[axis] = next_random(seed) % (it->size[axis] - region[axis] + 1);
        source[axis] = next_random(seed) % (it->size[axis] - region[axis] + 1);
    }
    cl_uint data[MOST], *target = at(it->model, origin), *mapped;
    for (int i = 0; i < MOST; i++) data[i] = (cl_uint)next_random(seed);
    cl_int error;
    switch (next_random(seed) % 6) {
    case 0:
        CHECK_CL(clEnqueueWriteImage(rig.queue, it->image, CL_TRUE, origin, region, PITCHES(it->type, 14, 99), data, NO_EVENTS));
        return copy_region(target, ROW, SLICE, data, 14, 99, region);
    case 1:
        CHECK_CL(clEnqueueFillImage(rig.queue, it->image, data, origin, region, NO_EVENTS));
        for (int i = 0; i < ROW; i++) data[i] = data[0];
        return copy_region(target, ROW, SLICE, data, 0, 0, region);
    case 2:
        CHECK_CL(clEnqueueCopyImage(rig.queue, other->image, it->image, source, origin, region, NO_EVENTS));
        return copy_region(target, ROW, SLICE, at(other->model, source), ROW, SLICE, region);
    case 3:
        CHECK_CL(clEnqueueCopyImageToBuffer(rig.queue, other->image, buffer, source, region, 12, NO_EVENTS));
        CHECK_CL(clEnqueueCopyBufferToImage(rig.queue, buffer, it->image, 12, origin, region, NO_EVENTS));
        rig_read(&rig, buffer, sizeof data, data);
        CHECK_EQ(data[3], *at(other->model, source));
        return copy_region(target, ROW, SLICE, data + 3, region[0], region[0] * region[1], region);
    case 4:
        mapped = clEnqueueMapImage(rig.queue, it->image, CL_TRUE, data[0] % 2 ? CL_MAP_WRITE : CL_MAP_WRITE_INVALIDATE_REGION, origin,
                                   region, &row, &slice, NO_EVENTS, &error);
        CHECK_CL(error);
        if (data[0] % 2) CHECK_EQ(*mapped, *target);
        copy_region(mapped, (it->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice : row) / 4, slice / 4, data, ROW, SLICE, region);
        CHECK_CL(clEnqueueUnmapMemObject(rig.queue, it->image, mapped, NO_EVENTS));
        return copy_region(target, ROW, SLICE, data, ROW, SLICE, region);
    default:
        CHECK_CL(clEnqueueMigrateMemObjects(rig.queue, 1, &it->image, data[0] % 2 ? CL_MIGRATE_MEM_OBJECT_HOST : 0, NO_EVENTS));
    }
}

TEST(random_commands_change_just_their_regions) {
    static const struct {
        cl_mem_object_type type;
        size_t size[3];
    } shapes[] = {{CL_MEM_OBJECT_IMAGE1D, {13, 1, 1}}, {CL_MEM_OBJECT_IMAGE1D_ARRAY, {7, 7, 1}}, {CL_MEM_OBJECT_IMAGE2D, {13, 7, 1}},
                  {CL_MEM_OBJECT_IMAGE2D_ARRAY, {13, 7, 5}}, {CL_MEM_OBJECT_IMAGE3D, {13, 7, 5}}};
    rig = rig_open();
    uint64_t seed = 20;
    cl_mem buffer = rig_buffer(&rig, 4 * MOST, (cl_uint[MOST]){0});
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct modelled *pair[] = {modelled(shapes[i].type, shapes[i].size, CL_MEM_USE_HOST_PTR, &seed),
                                   modelled(shapes[i].type, shapes[i].size, CL_MEM_COPY_HOST_PTR, &seed)};
        for (int step = 0; step < 60; step++) {
            random_command(pair[step % 2], pair[1 - step % 2], buffer, &seed);
            if (step % 3 == 0) check_model(pair[step % 2]);
        }
    }
}

TEST(a_map_holds_only_its_region) {
    rig = rig_open();
    cl_uint pixels[8] = {0};
    cl_mem image = plane(&rig, WORDS, 4, 2, pixels);
    size_t row;
    cl_uint *left = clEnqueueMapImage(rig.queue, image, CL_TRUE, CL_MAP_WRITE, XYZ(0, 0, 0), XYZ(1, 2, 1), &row, NULL, NO_EVENTS, NULL);
    left[0] = left[row / 4] = 1;
    CHECK_CL(clEnqueueFillImage(rig.queue, image, (cl_uint[4]){2}, XYZ(1, 0, 0), XYZ(2, 2, 1), NO_EVENTS));
    cl_uint *right = clEnqueueMapImage(rig.queue, image, CL_TRUE, CL_MAP_WRITE, XYZ(3, 0, 0), XYZ(1, 2, 1), &row, NULL, NO_EVENTS, NULL);
    right[0] = right[row / 4] = 3;
    CHECK_CL(clEnqueueUnmapMemObject(rig.queue, image, left, NO_EVENTS));
    CHECK_CL(clEnqueueUnmapMemObject(rig.queue, image, right, NO_EVENTS));
    read_plane(&rig, image, 4, 2, pixels);
    CHECK(!memcmp(pixels, (cl_uint[]){1, 2, 2, 3, 1, 2, 2, 3}, sizeof pixels));
}

TEST(an_image_over_a_sub_buffer_shares_its_bytes) {
    rig = rig_open();
    cl_uint words[512], found[4];
    for (cl_uint i = 0; i < COUNT_OF(words); i++) words[i] = i;
    cl_mem whole = rig_buffer(&rig, sizeof words, words), parent;
    cl_image_desc shape = shape_of(CL_MEM_OBJECT_IMAGE2D, XYZ(2, 2, 1));
    shape.buffer = clCreateSubBuffer(whole, CL_MEM_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 64}, NULL);
    shape.image_row_pitch = 20;
    cl_mem image = new_image(&rig, 0, WORDS, shape, NULL);
    CHECK_CL(clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof parent, &parent, NULL));
    CHECK(parent == shape.buffer);
    cl_mem_flags flags;
    CHECK_CL(clGetMemObjectInfo(image, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    CHECK(flags & CL_MEM_READ_ONLY);
    CHECK_CL(clEnqueueCopyImageToBuffer(rig.queue, image, shape.buffer, XYZ(0, 0, 0), XYZ(2, 2, 1), 48, NO_EVENTS));
    CHECK_CL(clReleaseMemObject(shape.buffer));

    shape.buffer = image, shape.image_row_pitch = 0;
    read_plane(&rig, new_image(&rig, 0, WORDS, shape, NULL), 2, 2, found);
    CHECK(!memcmp(found, (cl_uint[]){256, 257, 261, 262}, sizeof found));
    CHECK_CL(clEnqueueFillImage(rig.queue, image, (cl_uint[4]){7}, XYZ(1, 0, 0), XYZ(1, 2, 1), NO_EVENTS));
    rig_read(&rig, whole, sizeof words, words);
    CHECK(!memcmp(&words[256], (cl_uint[]){256, 7, 258, 259, 260, 261, 7, 263}, 32));
    CHECK(!memcmp(&words[268], found, sizeof found));
}

TEST_ONCE(an_image_takes_a_location) {
    rig = rig_open();
    cl_image_desc shape = shape_of(CL_MEM_OBJECT_IMAGE2D_ARRAY, XYZ(5, 4, 3));
    cl_mem image = clCreateImageWithProperties(rig.context, (cl_mem_properties[]){CL_MEM_ALLOC_BUFFER_LOCATION_INTEL, 1, 0}, 0, &WORDS,
                                               &shape, NULL, NULL);
    cl_uint location;
    CHECK_CL(clGetMemObjectInfo(image, CL_MEM_ALLOC_BUFFER_LOCATION_INTEL, sizeof location, &location, NULL));
    CHECK_EQ(location, 1);
    const size_t answers[][2] = {{CL_IMAGE_WIDTH, 5}, {CL_IMAGE_HEIGHT, 4}, {CL_IMAGE_DEPTH, 0}, {CL_IMAGE_ARRAY_SIZE, 3},
                                 {CL_IMAGE_ELEMENT_SIZE, 4}, {CL_IMAGE_ROW_PITCH, 20}, {CL_IMAGE_SLICE_PITCH, 80}};
    for (size_t i = 0; i < COUNT_OF(answers); i++) CHECK_EQ(image_number(image, (cl_image_info)answers[i][0]), answers[i][1]);
}

#define REFUSED(code, text, flags, format, host, ...)                                                        \
    do {                                                                                                     \
        cl_int error;                                                                                        \
        CHECK(!clCreateImage(rig.context, flags, format, &(cl_image_desc){__VA_ARGS__}, host, &error));      \
        CHECK_ERR(error, code);                                                                              \
        CHECK_CONTAINS(last_message(), text);                                                                \
    } while (0)
#define SQUARE .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4

TEST_ONCE(a_bad_image_is_refused) {
    rig = rig_open();
    cl_uint host[16];
    cl_mem small = rig_buffer(&rig, 60, NULL);
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "NULL", 0, NULL, NULL, SQUARE);
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "no format", 0, (&(cl_image_format){CL_RGBA, CL_UNORM_SHORT_565}), NULL, SQUARE);
    REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, "CL_UNORM_INT8", 0, (&(cl_image_format){CL_sRGBA, CL_UNORM_INT8}), NULL, SQUARE);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, "not a type", 0, &WORDS, NULL, .image_type = CL_MEM_OBJECT_BUFFER);
    REFUSED(CL_INVALID_IMAGE_SIZE, "not [16385]", 0, &WORDS, NULL, .image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 16385);
    REFUSED(CL_INVALID_IMAGE_SIZE, "not between", 0, &WORDS, NULL, CL_MEM_OBJECT_IMAGE2D_ARRAY, 16384, 16384, .image_array_size = 2048);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, "mip levels", 0, &WORDS, NULL, SQUARE, .num_mip_levels = 2);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, "without a host pointer", 0, &WORDS, NULL, SQUARE, .image_row_pitch = 32);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, "row pitch of 18", CL_MEM_USE_HOST_PTR, &WORDS, host, SQUARE, .image_row_pitch = 18);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, "over the limits", CL_MEM_USE_HOST_PTR, &WORDS, host, SQUARE, .image_row_pitch = SIZE_MAX - 3);
    REFUSED(CL_INVALID_HOST_PTR, "host pointer", 0, &WORDS, host, SQUARE);
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, "needs a buffer", 0, &WORDS, NULL, .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4);
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "64 bytes does not fit", 0, &WORDS, NULL, SQUARE, .buffer = small);
}

TEST_ONCE(a_bad_command_is_refused) {
    rig = rig_open();
    cl_uint host[16];
    cl_mem image = plane(&rig, WORDS, 4, 4, NULL), reals = plane(&rig, (cl_image_format){CL_R, CL_FLOAT}, 4, 4, NULL);
    cl_mem buffer = rig_buffer(&rig, 60, NULL);
    const size_t *zero = XYZ(0, 0, 0), *all = XYZ(4, 4, 1);
    CHECK_ERR(clEnqueueReadImage(rig.queue, image, CL_TRUE, XYZ(1, 0, 0), all, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_CONTAINS(last_message(), "does not fit in an image of [4, 4, 1]");
    CHECK_ERR(clEnqueueReadImage(rig.queue, image, CL_TRUE, XYZ(SIZE_MAX, 0, 0), all, 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueReadImage(rig.queue, image, CL_TRUE, zero, XYZ(4, 4, 0), 0, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueReadImage(rig.queue, image, CL_TRUE, zero, all, 12, 0, host, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueReadImage(rig.queue, buffer, CL_TRUE, zero, all, 0, 0, host, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    CHECK_ERR(clEnqueueReadBuffer(rig.queue, image, CL_TRUE, 0, 4, host, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    CHECK_ERR(clEnqueueCopyImage(rig.queue, image, reals, zero, zero, all, NO_EVENTS), CL_IMAGE_FORMAT_MISMATCH);
    CHECK_ERR(clEnqueueCopyImage(rig.queue, image, image, zero, XYZ(1, 1, 0), XYZ(2, 2, 1), NO_EVENTS), CL_MEM_COPY_OVERLAP);
    CHECK_CL(clEnqueueCopyImage(rig.queue, image, image, zero, XYZ(2, 1, 0), XYZ(2, 2, 1), NO_EVENTS));
    CHECK_ERR(clEnqueueCopyImageToBuffer(rig.queue, image, buffer, zero, all, 0, NO_EVENTS), CL_INVALID_VALUE);
    CHECK_ERR(clEnqueueFillImage(rig.queue, image, NULL, zero, all, NO_EVENTS), CL_INVALID_VALUE);
    CHECK(!clCreateSubBuffer(image, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4}, NULL));
}

TEST_ONCE(a_sampler_tells_what_it_was_made_from) {
    rig = rig_open();
    cl_sampler_properties given[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0}, kept[3];
    cl_sampler sampler = clCreateSamplerWithProperties(rig.context, given, NULL);
    const cl_uint answers[][2] = {{CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE}, {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP},
                                  {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR}, {CL_SAMPLER_REFERENCE_COUNT, 1}};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        cl_uint answer;
        CHECK_CL(clGetSamplerInfo(sampler, answers[i][0], sizeof answer, &answer, NULL));
        CHECK_EQ(answer, answers[i][1]);
    }
    CHECK_CL(clGetSamplerInfo(sampler, CL_SAMPLER_PROPERTIES, sizeof kept, kept, NULL));
    CHECK(!memcmp(kept, given, sizeof kept));
    CHECK_CL(clReleaseSampler(sampler));
    cl_int error;
    CHECK(!clCreateSampler(rig.context, CL_TRUE, CL_FILTER_LINEAR, CL_FILTER_LINEAR, &error));
    CHECK_ERR(error, CL_INVALID_VALUE);
    CHECK_CONTAINS(last_message(), "not an addressing mode");
}

static void check_none(void) {
    rig = rig_open();
    for (cl_device_info name = CL_DEVICE_IMAGE2D_MAX_WIDTH; name <= CL_DEVICE_IMAGE_SUPPORT; name++) {
        size_t answer = 0;
        CHECK_CL(clGetDeviceInfo(rig.device, name, sizeof answer, &answer, NULL));
        CHECK_EQ(answer, 0);
    }
    char extensions[1024];
    CHECK_CL(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    CHECK(!strstr(extensions, "image"));
    cl_uint count;
    CHECK_CL(clGetSupportedImageFormats(rig.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &count));
    CHECK_EQ(count, 0);
    REFUSED(CL_INVALID_OPERATION, "no device of the context supports images", 0, &WORDS, NULL, SQUARE);
    cl_int error;
    CHECK(!clCreateSamplerWithProperties(rig.context, NULL, &error));
    CHECK_ERR(error, CL_INVALID_OPERATION);
    CHECK_ERR(clEnqueueFillImage(rig.queue, NULL, NULL, NULL, NULL, NO_EVENTS), CL_INVALID_OPERATION);
}

TEST_ONCE(a_board_without_our_compiler_has_none) {
    use_board("extension = false\nlibrary = 'opae'");
    check_none();
}

TEST_ONCE(a_board_that_stands_for_a_real_one_has_none_and_builds_none) {
    const char *source = "kernel void k(image2d_t in) {}";
    write_text("k.cl", source);
    CHECK_CONTAINS(RUN(built_file("fabricl"), "compile", "k.cl").output, "warning: kernel 'k' uses images or samplers");
    write_text("sum.cl", "kernel void sum(global int *p) { *p = sub_group_reduce_add(*p); }");
    CHECK_CONTAINS(RUN(built_file("fabricl"), "compile", "sum.cl").output, "warning: kernel 'sum' uses sub-groups");

    setenv("AOCL_BOARD_PACKAGE_ROOT", source_file("test/sdk/package"), 1);
    CHECK_CONTAINS(RUN(built_file("fabricl"), "compile", "k.cl").output, "which board 'small' does not support");
    CHECK_EQ(RUN(built_file("fabricl"), "compile", "sum.cl").status, 1);
    check_none();
    cl_uint sub_groups;
    CHECK_CL(clGetDeviceInfo(rig.device, CL_DEVICE_MAX_NUM_SUB_GROUPS, sizeof sub_groups, &sub_groups, NULL));
    CHECK_EQ(sub_groups, 0);
    rig_build(&rig, "#if __IMAGE_SUPPORT__ || __opencl_c_images || cl_khr_subgroups\n#error\n#endif\nkernel void k() {}", "-cl-std=CL3.0");
    CHECK_ERR(clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, NULL, NULL), 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
}

static cl_program from_aocx(const char *path) {
    size_t size;
    const unsigned char *aocx = (unsigned char *)read_file(path, &size);
    cl_int error;
    cl_program program = clCreateProgramWithBinary(rig.context, 1, &rig.device, &size, &aocx, NULL, &error);
    CHECK_CL(error);
    return program;
}

TEST_ONCE(a_board_without_extras_refuses_an_aocx_as_it_does_the_source) {
    const char *sources[] = {
        "kernel void k(image2d_t in) {}",
        "kernel void k(sampler_t in) {}",
        "int sum(int x) { return sub_group_reduce_add(x); }\nkernel void k(global int *p) { *p = sum(*p); }",
        "int my_sub_group(int x) { return x + 1; }\nkernel void k(global int *p) { *p = my_sub_group(*p); }",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        write_text("k.cl", sources[i]);
        CHECK_EQ(RUN(built_file("fabricl"), "compile", "k.cl", "-o", text_of("%zu.aocx", i)).status, 0);
    }
    use_board("extras = false");
    rig = rig_open();
    for (size_t i = 0; i < 3; i++) {
        const char *reason = i < 2 ? "kernel 'k' uses images or samplers, which board" : "kernel 'k' uses sub-groups, which board";
        cl_program program = from_aocx(text_of("%zu.aocx", i));
        CHECK_CONTAINS(last_message(), reason);
        cl_int error;
        CHECK(!clCreateKernel(program, "k", &error));
        CHECK_ERR(error, CL_INVALID_PROGRAM_EXECUTABLE);
        CHECK_ERR(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
        CHECK_CONTAINS(build_log(program, rig.device), text_of("error: %s", reason));
    }
    cl_program plain = from_aocx("3.aocx");
    CHECK_CL(clBuildProgram(plain, 0, NULL, "", NULL, NULL));
    kernel_of(plain, "k");
}

TEST_ONCE(the_extensions_fit_where_the_hosts_of_intels_examples_put_them) {
    char extensions[1024];
    CHECK_CL(clGetDeviceInfo(rig_open().device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    CHECK_CONTAINS(extensions, "cl_khr_image2d_from_buffer");
}
