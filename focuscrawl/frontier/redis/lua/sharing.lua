-- Load balancing: scarce work goes to the holders with the fewest leases.
--
-- A holder that got fewer leases than it asked for is hungry for COURTESY seconds. A busier
-- holder leaves it enough of the ready work to catch up. This cannot stall the crawl: the least
-- loaded leaves nothing to anyone, and a holder that stops asking is soon not hungry.
--
-- A hungry holder that listens sleeps until the bell rings, and stays hungry meanwhile. The bell is
-- a Pub/Sub channel. It rings once, at the next operation that may bring work.

local COURTESY = 0.25
local COUNTED_QUEUES = 64 -- in each lane; any further ready queue is taken for one lease

local function hungry_rivals()
  local rivals = {}
  for _, id in ipairs(run('ZRANGEBYSCORE', 'hungry', '(' .. exact(now), '+inf')) do
    if id ~= call.holder then rivals[#rivals + 1] = holders.get(id) end
  end
  return rivals
end

local function owed_to(rivals, held)
  local owed = 0
  for _, rival in ipairs(rivals) do
    owed = owed + math.max(0, math.min(rival.wants, held - rival.held))
  end
  return owed
end

-- Estimate how many leases could be given now, and stop counting at `enough`.
local function ready_work(open_lanes, enough)
  file_queues()
  local work, taken = 0, {}
  for lane in pairs(open_lanes) do
    work = work + math.max(0, run('ZCARD', 'ready:' .. lane) - COUNTED_QUEUES)
    for _, id in ipairs(run('ZRANGE', 'ready:' .. lane, 0, COUNTED_QUEUES - 1)) do
      if work >= enough then return work end
      local slot = slot_of(queues.get(id).origin)
      local before = taken[slot.host] or 0
      local more = math.max(0, math.min(slot.places - before, run('ZCARD', 'queue:' .. id)))
      work, taken[slot.host] = work + more, before + more
    end
  end
  return work
end

-- Return how many of the `wanted` leases the caller may take.
local function fair_share(wanted, open_lanes)
  local rivals, held = hungry_rivals(), holders.get(call.holder).held
  local most_owed = owed_to(rivals, held + wanted - 1)
  if most_owed == 0 then return wanted end
  local work = ready_work(open_lanes, wanted + most_owed)
  for share = 0, wanted - 1 do
    local owed = owed_to(rivals, held + share)
    if owed > 0 and work - share <= owed then return share end
  end
  return wanted
end

local BRINGS_WORK = {
  add = true, revise = true, rescore = true, reopen = true, snooze = true, set = true,
  sent = true, release = true, complete = true, leave = true,
}

local function ring_for(op)
  local brings_work = BRINGS_WORK[op.name] or (op.name == 'acknowledge' and #op.entries > 0)
  if brings_work and counter('listened_to') > 0 then
    bump('listened_to', -1)
    redis.pcall('PUBLISH', prefix .. 'bell', call.holder or '') -- an ACL may forbid it
  end
end

local function note_hunger(unmet, listens)
  local holder = holders.edit(call.holder)
  holder.wants = holder.alone and 0 or unmet
  if holder.wants > 0 then
    run('ZADD', 'hungry', now + COURTESY + (listens and LONGEST_SLEEP or 0), call.holder)
    if listens and counter('listened_to') == 0 then bump('listened_to', 1) end
  else
    run('ZREM', 'hungry', call.holder)
  end
end
