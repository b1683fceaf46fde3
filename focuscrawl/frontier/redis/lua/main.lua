-- The silent are dismissed before the caller is renewed, so a late holder is fenced by itself too.
dismiss_the_silent()
if call.holder then renew() end

local replies = {}
for i, op in ipairs(call.ops) do replies[i] = ops[op.name](op) or false end

file_queues()
for _, kind in ipairs({hosts, origins, lanes, holders, queues, leases}) do kind.flush() end
for name in pairs(changed_counters) do run('HSET', 'meta', name, meta[name]) end
return cjson.encode(replies)
