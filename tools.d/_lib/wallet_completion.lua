--- The `complete` function for a walletId. It needs wallet.list, which filters by scope.
---@param _ solua.Completion
---@param ctx solua.Context
---@return string[]
return function(_, ctx)
  local wallet_ids = {}
  for index, wallet in ipairs(ctx.call "wallet.list") do
    wallet_ids[index] = wallet.id
  end
  return wallet_ids
end
