--- Resolves names by the rules of the Solana Name Service's SDK. A `.sns` name is in the name
--- service's registry. A `.sol` name moved from there to the Solana Record Service (SRS).
local accounts = require "solana.accounts"
local codec = require "codec"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local M = {}

local NAME_PROGRAM = "namesLPneVptA9Z5rqUDD9tMTWEJwofgaYwp8cawRkX"
local ROOT_DOMAIN = "58PwtjSDuFHuUkYjH9BYnnQKHfwo9reZhC2zMJv9JPkx"
local RECORD_V2_CLASS = "2pMnqHvei2N5oDcVGCRdZx48gqti199wr5CsyTTafsbo"
local TOKENIZER_PROGRAM = "nftD3vbNkNqfj2Sd3HZwbpw4BxxKWr4AjGb9X38JeZk"
local SRS_PROGRAM = "srsWjm76StJucL7atFyPSdXFaVLNPFqEt1uFEDPrZsn"
local SRS_SOL_CLASS = "Dqc9TrYg1AZLEa6UkZUqCDrr9zsHQveo1szGTE1BTW5"
-- From this slot of mainnet, the name service's registry no longer stands for `.sol` names.
local SOL_CUTOFF_SLOT = 452825395

local HEADER_BYTES, ACTIVE_TOKEN_TAG, SOLANA_VALIDATION, SRS_RECORD_TAG = 96, 2, 1, 2
local RECORD_V2_LAYOUT, SRS_LAYOUT = "<I2I2I4c32c32c32", "<Bc32Bc32xi8"

local LARGEST_ACCOUNTS =
  rpc.open_object { value = s.array(rpc.open_object { address = s.string() }) }

---@alias solana.NameSource "owner"|"token_holder"|"record"

---@param label string
---@param parent string
---@param class string?
---@return string address
local function derive_name_address(label, parent, class)
  local hash = codec.sha256("SPL Name Service" .. label)
  local class_bytes = solana.key(class or solana.SYSTEM_PROGRAM)
  return (solana.pda(NAME_PROGRAM, { hash, class_bytes, solana.key(parent) }))
end

--- Returns the data of `account` if `program` owns it. Anyone can send SOL to an unused address.
---@param account solana.Account
---@param program string
---@return string?
local function get_owned_data(account, program)
  return account.exists and account.owner == program and account.data or nil
end

---@param is_valid any
---@param reason string
local function check_record(is_valid, reason)
  if not is_valid then
    types.raise_invalid("name cannot be resolved: %s", reason)
  end
end

--- Returns the wallet that holds the one token of `mint`.
---@param mint string
---@return string
local function fetch_token_holder(mint)
  local ok, largest = rpc.try(
    rpc.INVALID_PARAMS,
    rpc.call,
    "getTokenLargestAccounts",
    { mint, rpc.CONFIRMED },
    LARGEST_ACCOUNTS
  )
  check_record(ok and largest.value[1], "its token has no holder")
  local found = solana.accounts { mint, largest.value[1].address }
  local state, token = accounts.decode_mint(found[1]), accounts.decode_token_account(found[2])
  check_record(
    state
      and state.decimals == 0
      and tostring(state.supply) == "1"
      and token
      and token.mint == mint
      and tostring(token.amount) == "1",
    "its token has no single holder"
  )
  ---@cast token -nil
  return token.owner
end

--- Returns nil if an earlier owner set the record. Rejects one that its target has not signed.
---@param data string
---@param owner string 32 bytes
---@return string? target 32 bytes
local function read_record_v2(data, owner)
  check_record(
    #data == HEADER_BYTES + string.packsize(RECORD_V2_LAYOUT),
    "its SOL record is malformed or not validated"
  )
  local staleness, association, _, signed_owner, signed_target, target =
    string.unpack(RECORD_V2_LAYOUT, data, HEADER_BYTES + 1)
  check_record(
    staleness == SOLANA_VALIDATION and association == SOLANA_VALIDATION,
    "its SOL record is not validated"
  )
  if signed_owner == owner then
    check_record(signed_target == target, "the address in its SOL record has not signed the record")
    return target
  end
end

--- Returns nil unless `owner` signed the record.
---@param record solana.Account
---@param owner string 32 bytes
---@return string? target 32 bytes
local function read_record_v1(record, owner)
  check_record(#record.data >= HEADER_BYTES + 96, "its SOL record is malformed")
  local target, signature = string.unpack("c32c64", record.data, HEADER_BYTES + 1)
  local message = codec.hex_encode(target .. solana.key(record.address))
  return codec.ed25519_verify(signature, message, owner) and target or nil
end

---@param registry solana.Account
---@param token_record solana.Account
---@param record_v2 solana.Account
---@param record_v1 solana.Account
---@return string address
---@return solana.NameSource
local function resolve_registry(registry, token_record, record_v2, record_v1)
  if (get_owned_data(token_record, TOKENIZER_PROGRAM) or ""):byte() == ACTIVE_TOKEN_TAG then
    local mint = solana.pda(TOKENIZER_PROGRAM, { "tokenized_name", solana.key(registry.address) })
    return fetch_token_holder(mint), "token_holder"
  end
  check_record(#registry.data >= HEADER_BYTES, "its registry account is malformed")
  local owner = registry.data:sub(33, 64)
  local target = get_owned_data(record_v2, NAME_PROGRAM) and read_record_v2(record_v2.data, owner)
    or get_owned_data(record_v1, NAME_PROGRAM) and read_record_v1(record_v1, owner)
  return codec.base58_encode(target or owner), target and "record" or "owner"
end

---@param record solana.Account
---@param unix_time number
---@return string address
---@return solana.NameSource
local function resolve_srs_record(record, unix_time)
  check_record(#record.data >= string.packsize(SRS_LAYOUT), "its record is malformed")
  local tag, class, owner_type, owner, expiry = string.unpack(SRS_LAYOUT, record.data)
  check_record(
    tag == SRS_RECORD_TAG and class == solana.key(SRS_SOL_CLASS) and owner_type <= 1,
    "its record is malformed"
  )
  check_record(expiry == 0 or expiry > unix_time, "it has expired")
  if owner_type == 0 then
    return codec.base58_encode(owner), "owner"
  end
  local mint = solana.pda(SRS_PROGRAM, { "mint", solana.key(record.address) })
  check_record(owner == solana.key(mint), "its record names the wrong token")
  return fetch_token_holder(mint), "token_holder"
end

--- Returns nil if `name` is not registered.
---@param name string in lower case, such as "example.sol" or "shop.example.sns"
---@param unix_time number
---@return string? address
---@return solana.NameSource?
function M.resolve(name, unix_time)
  local stem, suffix = name:match "^([^%s%c]+)%.(%a+)$"
  local subdomain, domain = (stem or ""):match "^([^.]+)%.([^.]+)$"
  domain = domain or (stem or ""):match "^[^.]+$"
  if not domain or suffix ~= "sol" and suffix ~= "sns" then
    types.raise_invalid 'name must end in .sol or .sns, as "example.sol" or "shop.example.sns" do'
  end
  local registry = derive_name_address(domain, ROOT_DOMAIN)
  registry = subdomain and derive_name_address("\0" .. subdomain, registry) or registry
  local srs_seeds = { "record", solana.key(SRS_SOL_CLASS), codec.sha256("name" .. stem) }
  local found = solana.accounts {
    registry,
    (solana.pda(TOKENIZER_PROGRAM, { "nft_record", solana.key(registry) })),
    derive_name_address("\2SOL", registry, RECORD_V2_CLASS),
    derive_name_address("\1SOL", registry),
    (solana.pda(SRS_PROGRAM, srs_seeds)),
  }
  if suffix == "sol" and get_owned_data(found[5], SRS_PROGRAM) then
    return resolve_srs_record(found[5], unix_time)
  elseif get_owned_data(found[1], NAME_PROGRAM) then
    check_record(
      suffix == "sns" or found[1].slot < SOL_CUTOFF_SLOT or solana.cluster() ~= "mainnet",
      "it has no .sol record. The same name with .sns exists, and may belong to someone else"
    )
    return resolve_registry(table.unpack(found, 1, 4))
  end
end

return M
