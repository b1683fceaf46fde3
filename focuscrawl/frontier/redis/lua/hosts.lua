-- When each host may be asked, and how each origin is doing.

local LEASED_STAGE, SENT, RELEASED = 0, 1, 2
local INLINE_RULES = 2048 -- bytes; a longer robots.txt is sent once, not with every lease

local function unblock(name)
  local host = hosts.edit(name)
  for id in pairs(host.blocked) do
    if queues.get(id).blocker == name then set_wake(id, 0) end
  end
  host.blocked = {}
end

-- Let no request go to the host for some seconds, and have its queues look again then.
local function snooze(name, seconds)
  local host = hosts.edit(name)
  host.next_at = math.max(host.next_at, now + seconds)
  unblock(name)
end

local function wake_origin(origin)
  for _, id in pairs(origin.queues) do set_wake(id, 0) end
end

-- The same as `Limits.delay_of`.
local function delay_of(name)
  local delays = limits.delays
  if not delays or not next(delays) then return limits.delay end
  local delay = math.max(delays[(name:gsub('^www%.', ''))] or -1, delays['*'] or -1)
  while name do
    delay = math.max(delay, delays['*.' .. name] or -1)
    name = name:match('%.(.*)')
  end
  return delay < 0 and limits.delay or delay
end

-- What an origin's next request would be, when it may go, and how many could go together.
local function slot_of(name)
  local origin = origins.get(name)
  local slot = {host = origin.host}
  if limits.robots and origin.robots_until <= now then
    slot.robots_url = origin.robots_url or name .. '/robots.txt'
    slot.host = origin.robots_host or origin.host
  end
  local host = hosts.get(slot.host)
  slot.gap = delay_of(slot.host)
  if limits.robots then
    for _, delay in pairs(host.delays) do slot.gap = math.max(slot.gap, delay) end
  end
  local places = host.strained and 1 or limits.per_host
  for _, lease in pairs(host.open) do
    if lease.asking == name or (lease.stage == LEASED_STAGE and lease.gap > 0) then places = 0 end
    if lease.stage < RELEASED then places = places - 1 end
  end
  slot.is_busy = places <= 0
  -- A rebuild does not know the last requests that were sent before it.
  local rested_at = meta.rebuilt_at and counter('rebuilt_at') + slot.gap or 0
  slot.at = math.max(origin.next_at, host.next_at, rested_at)
  if slot.at > now then
    slot.places = 0
  elseif places <= 0 then
    slot.at, slot.places = BLOCKED, 0
  else
    slot.places = (slot.gap > 0 or slot.robots_url) and 1 or places
  end
  return slot
end

local function set_health(name, failures, has_problem, wait)
  local origin = origins.get(name)
  local had_problem = origin.problem or origin.failures > 0 or origin.next_at > now
  if not (had_problem or has_problem or failures > 0 or wait > 0) then return end
  origins.edit(name)
  origin.failures, origin.problem, origin.next_at = failures, has_problem, now + wait
  wake_origin(origin) -- a good answer can end a rest that its queues are still sleeping through
end

function ops.snooze(op)
  for _, row in ipairs(op.rows) do
    local origin = origins.edit(row.origin)
    origin.host, origin.next_at = row.host, now + row.wait
    origin.problem = origin.problem or row.has_problem
    if row.rereads then origin.robots_until = 0 end
    wake_origin(origin)
  end
end

local function set_rules(name, robots)
  local origin = origins.edit(name)
  run('HSET', 'robots', name, robots.rules)
  origin.digest = #robots.rules > INLINE_RULES and redis.sha1hex(robots.rules) or nil
  origin.robots_until = now + robots.lifetime
  origin.robots_url, origin.robots_host, origin.redirects = nil, nil, 0
  hosts.edit(origin.host).delays[name] = robots.crawl_delay > 0 and robots.crawl_delay or nil
end

local function save_robots(name, robots)
  local origin = origins.edit(name)
  wake_origin(origin) -- around a redirect, its queues sleep on another host's clock
  if robots.moved_to then
    origin.robots_url, origin.robots_host = robots.moved_to, robots.moved_to_host
    origin.redirects = origin.redirects + 1
  else
    set_rules(name, robots)
    snooze(origin.host, robots.crawl_delay)
  end
end
