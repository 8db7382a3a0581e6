--- The arguments that the anchor tools share.
local s = require "schema"

local M = {}

M.program_id = s.string():trim():describe "The program's address"
M.fingerprint =
  s.string({ min = 1 }):optional():describe "From anchor.describe; refuses a changed IDL"
M.signer =
  s.string():trim():optional():describe "The wallet that signs and pays. Default: SOLUA_SIGNER"

--- An object that is validated against the IDL. A `null` member is significant, and is preserved.
M.idl_object = s.object({}, { open = true }):optional()

M.remaining_accounts = s.array(s.object {
  pubkey = s.string(),
  isSigner = s.boolean():optional(),
  isWritable = s.boolean():optional(),
})
  :optional()
  :describe "Accounts after those that the IDL lists, if the program's docs ask for any"

return M
