#include <stdlib.h>
#include <zlib.h>

#include "core/base/random.h"
#include "server/gzip/pack.h"
#include "server/gzip/unpack.h"
#include "tests/server/fixture.h"
#include "tests/server/packed.h"
#include "tests/support/faults.h"

#define DECLARED "Content-Encoding: gzip\r\n"
#define BINARY "Content-Type: application/octet-stream\r\n"

static const char table[] = "level\n0\n0\n0\n4\n4\n4\n";
static const double samples[] = {0, 0, 0, 4, 4, 4};
static const char json[] = "{\"y\": [0, 0, 0, 4, 4, 4]}";
static packed_file file;

static unsigned send_file(const char *headers)
{
    return http_call(&client, &(http_request){.target = "/v1/flsa?lambda2=1.5",
                                              .headers = headers,
                                              .body = file.bytes,
                                              .body_size = file.size});
}

static void assert_fitted(const char *headers)
{
    ck_assert_msg(send_file(headers) == 200, "%s", client.body);
    assert_contains(client.body, SMALL_ESTIMATE);
}

static const struct {
    const char *headers;
    const void *bytes;
    size_t size;
} bodies[] = {
    {DECLARED, json, sizeof json - 1},
    {"Content-Encoding: X-GZip\r\n", json, sizeof json - 1},
    {"", json, sizeof json - 1},
    {"Content-Type: application/gzip\r\n", json, sizeof json - 1},
    {DECLARED "Content-Type: text/csv\r\n", table, sizeof table - 1},
    {"Content-Type: text/csv\r\n", table, sizeof table - 1},
    {"Content-Type: application/x-gzip\r\n", table, sizeof table - 1},
    {DECLARED BINARY, samples, sizeof samples},
    {BINARY, samples, sizeof samples},
};

START_TEST(unpacks_each_type_of_body)
{
    start_server("");
    add_member(&file, bodies[_i].bytes, bodies[_i].size, false);
    assert_fitted(bodies[_i].headers);
    stop_server();
}
END_TEST

START_TEST(unpacks_a_gz_file_that_is_compressed_again_to_send)
{
    static packed_file inner;
    start_server("");
    add_member(&inner, json, strlen(json), false);
    add_member(&file, inner.bytes, inner.size, false);
    assert_fitted(DECLARED);
    stop_server();
}
END_TEST

START_TEST(joins_members_and_misses_the_last_block_of_bgzip)
{
    bool is_bgzip = _i;
    start_server("");
    for (const char *letter = json; *letter; letter++)
        add_member(&file, letter, 1, is_bgzip);
    if (is_bgzip) {
        send_file("");
        assert_problem(400, "lacks its last block");
        add_member(&file, "", 0, true);
    }
    assert_fitted("");
    file.size += 100;
    assert_fitted("");
    file.bytes[file.size - 1] = '7';
    send_file("");
    assert_problem(400, "other bytes after");
    stop_server();
}
END_TEST

START_TEST(refuses_what_is_cut_damaged_or_not_gzip)
{
    start_server("");
    add_member(&file, samples, sizeof samples, false);
    size_t whole = file.size;
    for (file.size = 10; file.size < whole; file.size++) {
        send_file(BINARY);
        assert_problem(400, "cut short");
    }
    file.bytes[whole - 5] ^= 1;
    send_file(BINARY);
    assert_problem(400, "damaged");
    http_call(&client, &(http_request){.target = "/v1/flsa", .headers = DECLARED, .body = json});
    assert_problem(400, "is not gzip");
    send_file("Content-Encoding: zstd\r\n");
    assert_problem(415, "Content-Encoding: gzip");
    assert_header("Accept-Encoding", "gzip");
    stop_server();
}
END_TEST

START_TEST(takes_samples_that_only_start_like_gzip)
{
    start_server("");
    double y[] = {0.1, 0.1, 0.1, 4.1};
    memcpy(y, (unsigned char[]){0x1f, 0x8b, 8, 0}, 4);
    memcpy(file.bytes, y, file.size = sizeof y);
    ck_assert_uint_eq(send_file(BINARY), 200);
    assert_contains(client.body, "\"n\":4,");
    stop_server();
}
END_TEST

START_TEST(holds_the_unpacked_size_to_max_body)
{
    start_server("--max-body 1K");
    char text[1026];
    snprintf(text, sizeof text, "%-1025s", json);
    add_member(&file, text, 1024, false);
    assert_fitted(DECLARED);
    add_member(&file, " ", 1, false);
    send_file(DECLARED);
    assert_problem(413, "Once unpacked, the body is larger than the limit of 1K");
    stop_server();
}
END_TEST

START_TEST(holds_the_unpacked_size_to_the_budget)
{
    start_server("--max-memory 16M");
    http_request zeros = fit_of_zeros(MOST_SAMPLES);
    add_member(&file, zeros.body, zeros.body_size, false);
    send_file(BINARY);
    assert_problem(413, "--max-memory 16M");
    await_metric("memory_used_bytes", 0, 0);
    assert_serves_a_fit(&client);
    stop_server();
}
END_TEST

/* All of the bytes must be one member. */
static void assert_unpacks_to(const void *bytes, size_t size, const void *plain, size_t plain_size)
{
    unsigned char *out = malloc(plain_size);
    z_stream stream = {.next_in = (void *)bytes,
                       .avail_in = (unsigned)size,
                       .next_out = out,
                       .avail_out = (unsigned)plain_size};
    ck_assert_int_eq(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    ck_assert_int_eq(inflate(&stream, Z_FINISH), Z_STREAM_END);
    ck_assert_uint_eq(stream.avail_in + stream.avail_out, 0);
    ck_assert(memcmp(out, plain, plain_size) == 0);
    inflateEnd(&stream);
    free(out);
}

static const struct {
    const char *accepted;
    bool packed;
} wishes[] = {
    {"gzip", true},   {"deflate, GZIP;q=0.5, br", true},
    {"*", true},      {"identity;q=0.1, gzip ; q=0.2", true},
    {"", false},      {"gzip;q=0", false},
    {"br", false},    {"*, gzip;q=0.000", false},
    {"*;q=0", false}, {"gzip;q=0.5, identity", false},
};

START_TEST(packs_a_large_reply_if_asked)
{
    start_server("--threads 3");
    http_request request = fit_of_zeros(100000);
    request.target = "/v1/flsa?lambda2=1&format=csv";
    http_client plain = {.port = server.port};
    ck_assert_uint_eq(http_call(&plain, &request), 200);
    ck_assert_str_eq(http_header(&plain, "Content-Encoding"), "");

    char headers[200];
    snprintf(headers, sizeof headers, BINARY "Accept-Encoding: %s\r\n", wishes[_i].accepted);
    request.headers = headers;
    ck_assert_uint_eq(http_call(&client, &request), 200);
    assert_header("Content-Encoding", wishes[_i].packed ? "gzip" : "");
    if (wishes[_i].packed) {
        assert_header("Vary", "Accept-Encoding");
        assert_unpacks_to(client.body, client.body_size, plain.body, plain.body_size);
    } else {
        ck_assert(strcmp(client.body, plain.body) == 0);
    }
    request.body_size = 80;
    ck_assert_uint_eq(http_call(&client, &request), 200);
    assert_header("Content-Encoding", "");
    http_close(&plain);
    stop_server();
}
END_TEST

/* Bytes that do not compress, in pieces that are empty, tiny, and end on and off a chunk. */
static fl_status pack_noise(const fl_context *ctx, void *argument)
{
    static char noise[600000];
    const size_t *sizes = argument;
    fl_random random = fl_random_stream(1, 0);
    api_piece pieces[4];
    size_t size = 0;
    for (size_t i = 0; i < 4; size += sizes[i++])
        pieces[i] = (api_piece){noise + size, sizes[i]};
    for (size_t i = 0; i < size; i++)
        noise[i] = (char)fl_random_below(&random, 256);
    api_response response = {.pieces = pieces, .piece_count = 4};
    if (!gzip_pack(ctx, &response)) {
        ck_assert_ptr_eq(response.pieces, pieces);
        return fl_should_stop(ctx) ? FL_ESTOPPED : FL_ENOMEM;
    }
    file.size = 0;
    for (size_t i = 0; i < response.piece_count; file.size += response.pieces[i++].size)
        memcpy(file.bytes + file.size, response.pieces[i].bytes, response.pieces[i].size);
    assert_unpacks_to(file.bytes, file.size, noise, size);
    api_response_release(&response);
    return FL_OK;
}

static fl_status unpack_file(const fl_context *ctx, void *argument)
{
    api_request request = {.body = fl_alloc(ctx, file.size, 1), .body_size = file.size};
    if (!request.body)
        return FL_ENOMEM;
    memcpy(request.body, file.bytes, file.size);
    api_response response = {0};
    gzip_verdict verdict = gzip_unpack(ctx, &request, true, 1 << 20, &response);
    ck_assert_uint_eq(request.body_size, verdict == GZIP_OK ? *(size_t *)argument : file.size);
    ck_assert_uint_eq(response.status, 0);
    fl_free(ctx, request.body);
    return verdict == GZIP_OK ? FL_OK : fl_should_stop(ctx) ? FL_ESTOPPED : FL_ENOMEM;
}

START_TEST(survives_faults)
{
    http_request zeros = fit_of_zeros(10000);
    add_member(&file, zeros.body, zeros.body_size, false);
    assert_survives_faults(unpack_file, &zeros.body_size);
    assert_survives_faults(pack_noise, (size_t[]){0, 256 << 10, 0, 256 << 10});
    assert_survives_faults(pack_noise, (size_t[]){1, 550000, 3, 0});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, unpacks_each_type_of_body, 0, COUNT(bodies));
    tcase_add_test(tests, unpacks_a_gz_file_that_is_compressed_again_to_send);
    tcase_add_loop_test(tests, joins_members_and_misses_the_last_block_of_bgzip, 0, 2);
    tcase_add_test(tests, refuses_what_is_cut_damaged_or_not_gzip);
    tcase_add_test(tests, takes_samples_that_only_start_like_gzip);
    tcase_add_test(tests, holds_the_unpacked_size_to_max_body);
    tcase_add_test(tests, holds_the_unpacked_size_to_the_budget);
    tcase_add_loop_test(tests, packs_a_large_reply_if_asked, 0, COUNT(wishes));
    tcase_add_test(tests, survives_faults);
}
