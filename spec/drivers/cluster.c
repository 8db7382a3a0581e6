/* Exposes the cluster selection of SOLANA_RPC_URL to the specs, without any request. Each pair of
 * arguments is a node's index and the genesis hash that it reports. Prints the initial cluster,
 * then each node's result and the cluster after it. In place of an index, `fork` prints whether the
 * same call may continue on a fork of that hash. */
#include "core/settings.h"
#include "solana/rpc/client.h"
#include "solana/rpc/node.h"
#include <stdio.h>
#include <stdlib.h>

static const char *get_cluster_name()
{
    struct cluster cluster;
    return rpc_get_cached_cluster(&cluster) ? cluster.name : "unknown";
}

int main(int argc, char **argv)
{
    static struct arena arena;
    struct call call = {.arena = &arena};
    settings.rpc_urls = getenv("SOLANA_RPC_URL");
    const char *error = rpc_configure(&arena);
    puts(error ? error : get_cluster_name());
    struct pubkey hash;
    for (int i = 1; i + 1 < argc && pubkey_parse(&hash, span_from_string(argv[i + 1])); i += 2) {
        struct cluster reported = cluster_from_genesis_hash(&hash);
        if (strcmp(argv[i], "fork") == 0) {
            struct cluster fork = cluster_create_fork(&reported);
            puts(rpc_check_same_cluster(&call, &fork) ? "same" : "changed");
            continue;
        }
        bool accepted =
            rpc_node_verify_cluster(&rpc_nodes[strtoul(argv[i], nullptr, 10)], &call, &reported);
        printf("%s %s\n", accepted ? "accepted" : "rejected", get_cluster_name());
    }
    return EXIT_SUCCESS;
}
