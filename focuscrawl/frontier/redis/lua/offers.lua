-- What a shard has on offer, for a holder that chooses among several. See `core.frontier.Offer`.

local function top_of(index)
  local found = run('ZRANGE', index, 0, 0, 'WITHSCORES')
  return tonumber(found[2])
end

local function awaited_in(lane)
  if limits.floor == 0 then return nil end
  local found = run('ZRANGE', 'waiting:' .. lane, 0, FLOOR_CANDIDATES - 1, 'WITHSCORES')
  for i = 1, #found, 2 do
    if is_worth_waiting_for(queues.get(found[i])) then
      return found[i + 1] + 0 < 0 and -found[i + 1] * limits.floor or nil
    end
  end
end

local function or_null(number)
  return number and exact(number) or cjson.null
end

-- With `to_lease`, a shard that gives no lease offers nothing, so that no other waits for it.
function ops.offers(op)
  file_queues()
  local found, open, room = {}, spending()
  for _, name in ipairs((not op.to_lease or may_lease()) and lane_names or {}) do
    local ready, waiting = top_of('ready:' .. name), top_of('waiting:' .. name)
    local wait = math.min(
      top_of('asleep:' .. name) or math.huge, top_of('retries:' .. name) or math.huge) - now
    found[name] = {
      or_null(ready and -ready), or_null(waiting and awaited_in(name)),
      or_null(wait <= HORIZON and math.max(wait, 0)), room > 0 and open[name] ~= nil,
      lanes.get(name).pages,
    }
  end
  return {found, needs_all or call.holder and holders.get(call.holder).alone or false}
end
