#include "net/tls.h"
#include "base/arena.h"
#include "base/os/process.h"
#include <glob.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdlib.h>

static struct {
    pthread_mutex_t lock;
    bool is_initialized;
    struct arena arena;
    const char *ca_file, *ca_directories;
    CURLSH *share;
} tls = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_mutex_t share_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_share(CURL *, curl_lock_data, curl_lock_access, void *)
{
    pthread_mutex_lock(&share_lock);
}

static void unlock_share(CURL *, curl_lock_data, void *)
{
    pthread_mutex_unlock(&share_lock);
}

static int (*_Atomic store_session)(SSL *connection, SSL_SESSION *session); /* libcurl's */

/* libcurl closes an HTTP/2 connection without a TLS shutdown, for which OpenSSL invalidates the
 * connection's session. A copy remains resumable. */
static int store_session_copy(SSL *connection, SSL_SESSION *session)
{
    SSL_SESSION *copy = SSL_SESSION_dup(session);
    if (copy && !store_session(connection, copy))
        SSL_SESSION_free(copy);
    return 0;
}

static CURLcode configure_context(CURL *, void *context, void *)
{
    store_session = SSL_CTX_sess_get_new_cb(context);
    SSL_CTX_sess_set_new_cb(context, store_session_copy);
    return CURLE_OK;
}

/* OpenSSL finds a certificate in a directory only by the hash of its subject, as in 1a2b3c4d.0. */
static bool has_hashed_names(const char *directory)
{
    glob_t matches;
    int error =
        glob(arena_format(&tls.arena, "%s/????????.0", directory), GLOB_NOSORT, nullptr, &matches);
    globfree(&matches);
    return !error;
}

/* As in OpenSSL, each variable replaces one default. With both a file and a directory, libcurl
 * parses the file for each connection, so the system's hashed directory replaces its file. */
static void select_certificates(CURL *handle)
{
    char *system_file = nullptr, *system_directory = nullptr;
    curl_easy_getinfo(handle, CURLINFO_CAINFO, &system_file);
    curl_easy_getinfo(handle, CURLINFO_CAPATH, &system_directory);
    if (system_directory && !has_hashed_names(system_directory))
        system_directory = nullptr;
    tls.ca_file =
        process_get_variable("SSL_CERT_FILE", process_get_variable("CURL_CA_BUNDLE", system_file));
    tls.ca_directories = process_get_variable("SSL_CERT_DIR", system_directory);
    if (system_directory && system_file && strcmp(tls.ca_file, system_file) == 0) {
        tls.ca_file = nullptr;
        if (tls.ca_directories != system_directory)
            tls.ca_directories =
                arena_format(&tls.arena, "%s:%s", tls.ca_directories, system_directory);
    }
}

void tls_configure_handle(CURL *handle)
{
    pthread_mutex_lock(&tls.lock);
    if (!tls.is_initialized) {
        select_certificates(handle);
        tls.share = curl_share_init();
        curl_share_setopt(tls.share, CURLSHOPT_LOCKFUNC, lock_share);
        curl_share_setopt(tls.share, CURLSHOPT_UNLOCKFUNC, unlock_share);
        curl_share_setopt(tls.share, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION);
        tls.is_initialized = true;
    }
    pthread_mutex_unlock(&tls.lock);
    curl_easy_setopt(handle, CURLOPT_CAINFO, tls.ca_file);
    curl_easy_setopt(handle, CURLOPT_CAPATH, tls.ca_directories);
    curl_easy_setopt(handle, CURLOPT_SHARE, tls.share);
    curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, configure_context);
}
