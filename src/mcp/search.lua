--- Ranks tools for `search_tools` and for the console.
local json = require "json"

local MAX_MATCHES, MAX_TERMS = 15, 12
local NAME_WEIGHT, DESCRIPTION_WEIGHT = 3, 1.5
-- The enum values of a tool that acts name its actions, such as "swap" or "spending_limit".
local CHOICE_WEIGHTS = { write = 2.3, admin = 1.8, read = 0.5 }
local SYNONYM_FACTOR, PREFIX_FACTOR, SUBSTRING_FACTOR = 0.8, 0.5, 0.1
local PHRASE_FACTOR, BUILDER_FACTOR, REFERENCE_WEIGHT = 1.5, 0.6, 0.05

local STOP_WORDS = " an and can did do for from how in is me much my of on some the to what with "
local SYNONYM_GROUPS = {
  "send transfer pay payment",
  "swap trade exchange buy sell convert",
  "limit cap budget allowance",
  "get show read check view",
  "create add new make set",
  "token spl coin",
  "pause freeze block halt",
  "reject deny decline",
  "history journal",
  "spend spent outflow",
  "transaction tx",
}

---@class SearchEntry
---@field name string As the caller knows it.
---@field effect string
---@field description string
---@field dottedName string
---@field choices string The enum values of its input schema.

--- Removes an English suffix, so that "staking", "stakes" and "stake" are equal.
local function get_stem(word)
  local stem = word:match "^(...+)ies$"
  stem = stem and stem .. "y" or word:match "^(...+)ing$" or word:match "^(..+[^s])s$" or word
  return (stem:match "^(...+)e$" or stem):gsub("(...?)(%a)%2$", "%1%2")
end

local stems = setmetatable({}, {
  __index = function(cache, word)
    cache[word] = get_stem(word)
    return cache[word]
  end,
})

--- Returns the stems of the words of `text`, each between spaces.
local function normalize_text(text)
  local words = text:lower():gsub("[%s%p]+", " "):gsub("%S+", function(word)
    return stems[word]
  end)
  return " " .. words .. " "
end

--- Returns the strings that match `stem` in a normalized text, each with the factor of its score.
local function get_variants(stem)
  local word = " " .. stem .. " "
  local variants = { [word] = 1, [" " .. stem] = PREFIX_FACTOR, [stem] = SUBSTRING_FACTOR }
  for _, group in ipairs(SYNONYM_GROUPS) do
    local members = normalize_text(group)
    for synonym in (members:find(word, 1, true) and members or ""):gmatch "%S+" do
      variants[" " .. synonym .. " "] = synonym == stem and 1 or SYNONYM_FACTOR
    end
  end
  return variants
end

--- Returns the stems of `query`, without its stop words unless it has no other.
local function parse_query(query)
  local terms, stop_words = {}, {}
  for word in query:lower():gmatch "[^%s%p]+" do
    local is_stop_word = #word == 1 or STOP_WORDS:find(" " .. word .. " ", 1, true)
    local list = is_stop_word and stop_words or terms
    list[math.min(#list + 1, MAX_TERMS)] = stems[word]
  end
  return #terms > 0 and terms or stop_words
end

local function create_match(tool, index)
  local fields = {
    { text = normalize_text(tool.dottedName), weight = NAME_WEIGHT },
    { text = normalize_text(tool.description), weight = DESCRIPTION_WEIGHT },
    { text = normalize_text(tool.choices), weight = CHOICE_WEIGHTS[tool.effect] },
  }
  return { tool = tool, index = index, fields = fields, score = 0, coverage = 0 }
end

--- Returns the score of the best field, plus a tenth of each field's; and the best factor.
local function score_term(match, variants)
  local best_score, total_score, best_factor = 0, 0, 0
  for _, field in ipairs(match.fields) do
    local factor = 0
    for variant, variant_factor in pairs(variants) do
      if variant_factor > factor and field.text:find(variant, 1, true) then
        factor = variant_factor
      end
    end
    best_score = math.max(best_score, factor * field.weight)
    total_score, best_factor = total_score + factor * field.weight, math.max(best_factor, factor)
  end
  return best_score + total_score / 10, best_factor
end

--- Adds the score of `term` to each match, weighted by its inverse document frequency.
local function add_term_scores(matches, term)
  local variants, scores, frequency = get_variants(term), {}, 0
  for index, match in ipairs(matches) do
    local score, factor = score_term(match, variants)
    scores[index], frequency, match.coverage = score, frequency + factor, match.coverage + factor
  end
  for index, match in ipairs(matches) do
    match.score = match.score + scores[index] * math.log(2 + #matches / (1 + frequency))
  end
end

--- Returns how often the descriptions mention each dotted name.
local function count_references(tools)
  local counts = {}
  for _, tool in ipairs(tools) do
    for name in tool.description:gmatch "%f[%w][%w_]+%.[%w_.]*%w" do
      counts[name] = (counts[name] or 0) + 1
    end
  end
  return counts
end

--- Favors a tool that has every term, has them as a phrase or as its name, or that others refer to.
local function adjust_score(match, terms, reference_count)
  local phrase = " " .. table.concat(terms, " ") .. " "
  local factor = (1 + match.coverage) * (1 + REFERENCE_WEIGHT * math.log(1 + reference_count))
  local other_name_words = match.fields[1].text:gsub("%S+", function(word)
    return phrase:find(" " .. word .. " ", 1, true) and ""
  end)
  if not other_name_words:find "%S" then
    factor = factor * NAME_WEIGHT
  end
  for _, field in ipairs(#terms > 1 and match.fields or {}) do
    if field.text:find(phrase, 1, true) then
      factor = factor * PHRASE_FACTOR
      break
    end
  end
  -- A tool that only builds unsigned instructions ranks below one that sends them.
  local is_builder = match.tool.effect == "read" and match.fields[2].text:find "^ build "
  if is_builder and not phrase:find(" build ", 1, true) then
    factor = factor * BUILDER_FACTOR
  end
  match.score = match.score * factor
end

local function compare_matches(a, b)
  if a.score ~= b.score then
    return a.score > b.score
  end
  return a.index < b.index
end

--- Returns the best matches, or every tool with no description if `query` has no term.
---@param args { query: string?, tools: SearchEntry[] } `tools` is sorted by dotted name.
---@return { total: integer, tools: { name: string, effect: string, description: string? }[] }
local function search_tools(args)
  local terms, matches, result = parse_query(args.query or ""), {}, json.array()
  if #terms == 0 then
    for index, tool in ipairs(args.tools) do
      result[index] = { name = tool.name, effect = tool.effect }
    end
    return { total = #result, tools = result }
  end
  for index, tool in ipairs(args.tools) do
    matches[index] = create_match(tool, index)
  end
  for _, term in ipairs(terms) do
    add_term_scores(matches, term)
  end
  local total, reference_counts = 0, count_references(args.tools)
  for _, match in ipairs(matches) do
    adjust_score(match, terms, reference_counts[match.tool.dottedName] or 0)
    total = total + (match.score > 0 and 1 or 0)
  end
  table.sort(matches, compare_matches)
  for rank = 1, math.min(total, MAX_MATCHES) do
    local tool = matches[rank].tool
    result[rank] = { name = tool.name, effect = tool.effect, description = tool.description }
  end
  return { total = total, tools = result }
end

return { run = search_tools }
