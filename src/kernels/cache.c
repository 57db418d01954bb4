#include "kernels/cache.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SOURCE, FLAGS, COMPILER, BINARY, LOG, PARTS };
static const size_t LARGEST_ENTRY = (size_t)1 << 30;
static const char MAGIC[8] = "stncache";

/* An entry is this, then the parts. It holds its whole key, so equal digests do no harm. */
typedef struct header {
    char magic[8];
    uint64_t lengths[PARTS];
    stn_digest digest; /* of the parts */
} header;

static void absorb(stn_digest *digest, const char *bytes, size_t length)
{
    for (size_t n = 0; n < length; n++) {
        const unsigned char byte = (unsigned char)bytes[n];
        digest->words[0] = (digest->words[0] ^ byte) * 0x100000001b3U;
        digest->words[1] = (digest->words[1] + byte + 1) * 0x9e3779b97f4a7c15U;
        digest->words[1] ^= digest->words[1] >> 29;
    }
}

stn_digest stn_code_digest(const stn_code *code)
{
    stn_digest digest = {{0}};
    absorb(&digest, code->source.data, code->source.length);
    absorb(&digest, code->flags.data, code->flags.length);
    return digest;
}

static bool find_folder(stn_text *folder)
{
    static const char *const places[][2] = {
        {"STENCILON_CACHE", ""}, {"XDG_CACHE_HOME", "/stencilon"}, {"HOME", "/.cache/stencilon"}};
    for (int n = 0; n < STN_COUNT(places) && !folder->length; n++) {
        const char *value = getenv(places[n][0]);
        if (value && *value)
            stn_text_add(folder, "%s%s", value, places[n][1]);
    }
    return folder->length && !folder->failed;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

/* Gives why the cache cannot be used, or NULL. Entries are code that we run, so nobody else may be
 * able to write them. */
static const char *open_folder(stn_text *folder, bool create)
{
    if (!find_folder(folder))
        return "no home folder is set";
    if (create)
        make_folders(folder->data);
    struct stat status;
    if (stat(folder->data, &status) != 0)
        return "it cannot be created";
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return "other users can write to it";
    return NULL;
}

static void add_entry_name(stn_text *path, const stn_code *code)
{
    const stn_digest digest = stn_code_digest(code);
    stn_text_add(path, "/%016" PRIx64 "%016" PRIx64, digest.words[0], digest.words[1]);
}

static bool equals(const stn_text *text, const char *bytes, size_t length)
{
    return text->length == length && memcmp(stn_text_get(text), bytes, length) == 0;
}

static bool unpack(const stn_text *entry, stn_code *code)
{
    header head;
    if (entry->length < sizeof head)
        return false;
    memcpy(&head, entry->data, sizeof head);
    const char *parts[PARTS];
    size_t used = sizeof head;
    for (int n = 0; n < PARTS; n++) {
        if (head.lengths[n] > entry->length - used)
            return false;
        parts[n] = entry->data + used;
        used += head.lengths[n];
    }
    stn_digest digest = {{0}};
    absorb(&digest, parts[0], entry->length - sizeof head);
    if (memcmp(head.magic, MAGIC, sizeof MAGIC) != 0 || used != entry->length ||
        memcmp(&digest, &head.digest, sizeof digest) != 0 ||
        !equals(&code->source, parts[SOURCE], head.lengths[SOURCE]) ||
        !equals(&code->flags, parts[FLAGS], head.lengths[FLAGS]) ||
        (code->compiler.length &&
         !equals(&code->compiler, parts[COMPILER], head.lengths[COMPILER])))
        return false;
    stn_text_append(&code->binary, parts[BINARY], head.lengths[BINARY]);
    stn_text_append(&code->log, parts[LOG], head.lengths[LOG]);
    return true;
}

bool stn_cache_fetch(stn_code *code)
{
    stn_text path = {0}, entry = {0};
    stn_error missing = {0};
    bool found = open_folder(&path, false) == NULL;
    add_entry_name(&path, code);
    found = found && !path.failed &&
            stn_text_read_file(&entry, path.data, LARGEST_ENTRY, &missing) == STN_OK &&
            unpack(&entry, code);
    stn_text_free(&path);
    stn_text_free(&entry);
    return found;
}

/* Closes the descriptor. */
static bool write_entry(int descriptor, const stn_code *code)
{
    const stn_text *parts[PARTS] = {&code->source, &code->flags, &code->compiler, &code->binary,
                                    &code->log};
    header head = {0};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    for (int n = 0; n < PARTS; n++) {
        head.lengths[n] = parts[n]->length;
        absorb(&head.digest, parts[n]->data, parts[n]->length);
    }
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
        return false;
    }
    bool written = fwrite(&head, sizeof head, 1, file) == 1;
    for (int n = 0; n < PARTS; n++)
        written = written &&
                  fwrite(stn_text_get(parts[n]), 1, parts[n]->length, file) == parts[n]->length;
    return fclose(file) == 0 && written;
}

/* Readers see the old entry or the new one, whole, however many ranks write at once. */
static const char *publish(const char *folder, const stn_code *code)
{
    stn_text path = {0}, draft = {0};
    stn_text_add(&path, "%s", folder);
    add_entry_name(&path, code);
    stn_text_add(&draft, "%s/draft-XXXXXX", folder);
    const char *problem = NULL;
    const int descriptor = path.failed || draft.failed ? -1 : mkostemp(draft.data, O_CLOEXEC);
    if (descriptor < 0) {
        problem = strerror(path.failed || draft.failed ? ENOMEM : errno);
    } else if (!write_entry(descriptor, code) || rename(draft.data, path.data) != 0) {
        problem = strerror(errno);
        unlink(draft.data);
    }
    stn_text_free(&path);
    stn_text_free(&draft);
    return problem;
}

void stn_cache_store(const stn_code *code, const stn_listener *listener)
{
    stn_text folder = {0};
    const char *problem = open_folder(&folder, true);
    if (!problem)
        problem = publish(folder.data, code);
    if (problem)
        stn_warn(listener,
                 "the kernel cache '%s' is not used (%s), so every run compiles anew; set "
                 "STENCILON_CACHE to a folder that only you can write",
                 stn_text_get(&folder), problem);
    stn_text_free(&folder);
}
