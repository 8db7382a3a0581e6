---@meta http

--- Requests to the origins in the tool's `hosts`. No redirect is followed.
local http = {}

---@class (exact) solua.HttpRequest
---@field method? "GET"|"POST"|"PUT"|"PATCH"|"DELETE"|"HEAD"|"OPTIONS" Default GET
---@field url string|solua.Secret
---@field query? table<string, any> An array repeats its name, and an object becomes `name[key]`
---@field headers? table<string, string|solua.Secret>
---@field json? any The body, sent as JSON
---@field form? table<string, any> The body, encoded as `query` is
---@field body? string|solua.Secret The body, sent as it is
---@field bearer? string|solua.Secret For `Authorization: Bearer`
---@field basic? { username?: string|solua.Secret, password?: string|solua.Secret }
---@field timeout? number Seconds, within the call's deadline
---@field effect? "read" The request changes nothing, so no later failure is `outcome_unknown`

---@class solua.HttpResponse
---@field status integer
---@field headers table<string, string> By name in lower case
---@field body string
---@field json any The decoded body, if it is JSON

--- Returns the response, whatever its status. Raises if there is none.
---@param request solua.HttpRequest
---@return solua.HttpResponse
function http.request(request) end

--- Runs up to 8 requests at once, and returns the result of each, in order.
---@param requests solua.HttpRequest[]
---@return { data: solua.HttpResponse?, error: solua.Failure? }[]
function http.all(requests) end

--- Makes text safe as one segment of a URL's path. Text that could reach another path raises
--- `invalid`.
---@param text string|integer|solua.Secret
---@return string segment a secret if `text` is one
function http.segment(text) end

--- Returns the text that `query` and `form` send for `fields`, for a signature. It is a secret if
--- `fields` contains one.
---@param fields table<string, any>
---@return string
function http.encode_form(fields) end

---@class (exact) solua.RouteParameter
---@field name string Its name in the request
---@field argument? string Its name in `args`, if that differs
---@field value? any A constant, in place of an argument
---@field style? "simple"|"label"|"matrix"|"form"|"spaceDelimited"|"pipeDelimited"|"deepObject"|"json"
---@field explode? boolean As in OpenAPI

---@class (exact) solua.HttpRouteOptions
---@field path? (string|solua.RouteParameter)[]
---@field query? (string|solua.RouteParameter)[]
---@field headers? (string|solua.RouteParameter)[]
---@field cookies? (string|solua.RouteParameter)[]
---@field fields? (string|solua.RouteParameter)[] Of the body
---@field body? "json"|"form"|"text"|false Default `json` for POST, PUT and PATCH, and otherwise none
---@field bodyArgument? string The argument that is the whole body
---@field contentType? string
---@field optionalBody? boolean Sends no body, instead of an empty one, if no field is given
---@field effect? "read"

--- Returns a value for `run` that needs no Lua state. Called with `args`, it returns the body of a
--- 2xx, and raises any other status. An argument that `options` does not list is a field of the
--- body, or if there is none, a query parameter.
---@param target string As `"GET https://api.example.com/pets/{id}"` or `"GET $SETTING/pets/{id}"`
---@param options? solua.HttpRouteOptions
---@return fun(args?: table): any
function http.route(target, options) end

return http
