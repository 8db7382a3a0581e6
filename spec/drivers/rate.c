/* Exposes the rate limiter to the specs. The arguments are the limit, then each call's time in
 * seconds. Each output line is the retry delay that rate_limiter_consume returned for a call. */
#include "auth/rate_limiter.h"
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct rate_window window = {};
    for (int i = 2; i < argc; i++)
        printf("%u\n", rate_limiter_consume(&window, strtoull(argv[1], nullptr, 10),
                                            strtoll(argv[i], nullptr, 10)));
    return EXIT_SUCCESS;
}
