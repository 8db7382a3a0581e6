/* /assets: the pages' styles, scripts and icon. */
#include "http/endpoint.h"
#include "http/static_assets.h"

const struct endpoint endpoints_assets[] = {
    {"GET", ASSETS "*", ACCESS_PUBLIC, static_assets_send_asset}, {}};
