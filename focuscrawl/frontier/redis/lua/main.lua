-- Overdue holders expire before the caller is renewed, so a late caller loses its leases too.
expire_holders()
if call.holder then renew() end

local replies = {}
for i, op in ipairs(call.ops) do
  ring_for(op)
  replies[i] = ops[op.name](op) or false
end

file_queues()
for _, kind in ipairs({hosts, origins, lanes, holders, queues, leases}) do kind.flush() end
set_fields('meta', changed_counters)
return cjson.encode(replies)
