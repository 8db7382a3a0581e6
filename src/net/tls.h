/* The trusted certificates and the TLS session cache of every connection. Safe from any thread. */
#pragma once
#include <curl/curl.h>

/* Sets the TLS options of `handle`. Reads SSL_CERT_FILE, CURL_CA_BUNDLE and SSL_CERT_DIR once. */
void tls_configure_handle(CURL *handle);
