-- Which URLs are leased next.

local FLOOR_CANDIDATES = 64 -- waiting queues that are looked at for one worth waiting for

local terms = {bars = {}} -- of a holder that has several shards
local needs_all = false -- the next URL is to be fetched alone

local function is_worth_waiting_for(queue)
  local origin = origins.get(queue.origin)
  local host = hosts.get(origin.host)
  local is_slow = math.max(queue.wake - now, host.delays[queue.origin] or 0) > limits.patience
  if is_slow or host.strained then return false end
  for _, lease in pairs(queue.blocker and hosts.get(queue.blocker).open or {}) do
    if lease.at <= now - limits.patience then return false end -- a download hangs
  end
  return true
end

-- Return whether a healthy host with a much better URL than this queue's is about to wake.
local function is_outranked(queue)
  if limits.floor == 0 then return false end
  local bar = math.max(-queue.filed.ready / limits.floor, 0)
  local better = run(
    'ZRANGEBYSCORE', 'waiting:' .. queue.lane, '-inf', '(' .. exact(-bar),
    'LIMIT', 0, FLOOR_CANDIDATES)
  for _, id in ipairs(better) do
    if is_worth_waiting_for(queues.get(id)) then return true end
  end
  return false
end

-- Return the lane's best queue that may be asked now, and put those above it to sleep.
local function next_queue(lane)
  for _ = 1, BATCH do
    local id = best_ready_queue(lane)
    if not id then return nil end
    local queue = queues.get(id)
    if -queue.filed.ready < (terms.bars[lane] or -math.huge) then return nil end
    local slot = slot_of(queue.origin)
    if slot.places > 0 then return not is_outranked(queue) and id, slot end
    set_wake(id, slot.at, slot.at == BLOCKED and slot.host or nil)
  end
end

-- Return nothing if the queue's best URL has to wait until the holder has no other lease.
local function lease_from(id, slot, nonce)
  local queue = queues.get(id)
  local origin = origins.get(queue.origin)
  local lease = {origin = queue.origin, gap = exact(slot.gap), failures = origin.failures}
  if slot.robots_url then
    lease.token = open_lease(nonce, queue, slot)
    lease.url, lease.is_robots, lease.redirects = slot.robots_url, true, origin.redirects
    return lease
  end
  local url = find_url(string.sub(run('ZRANGE', 'queue:' .. id, 0, 0)[1], 5))
  needs_all = url.losses >= ALONE_AFTER
  if needs_all and (terms.is_busy or holders.get(call.holder).held > 0) then return nil end
  take(url).state = LEASED
  put(url)
  url.request = run('HGET', 'requests', url.key) or nil
  lease.request = url.request
  lease.token, lease.url = open_lease(nonce, queue, slot, url), address(url)
  lease.priority, lease.depth, lease.lane = exact(url.priority), url.depth, queue.lane
  lease.redirects, lease.attempts = url.redirects, url.attempts
  lease.memo, lease.referrer = run('HGET', 'memos', url.key) or nil, referrer_of(url)
  if limits.robots then
    lease.digest = origin.digest
    lease.rules = not origin.digest and run('HGET', 'robots', queue.origin) or nil
  end
  return lease
end

-- A page in flight counts as fetched, and as kept, so that no budget is ever passed.
local function spending()
  local spent, pages, flying = {}, 0, 0
  for _, name in ipairs(lane_names) do
    local lane = lanes.get(name)
    pages, flying = pages + lane.pages, flying + lane.flying
    if lane.pages + lane.flying < lane_budget(name) then spent[name] = lane.pages + lane.flying end
  end
  local room = math.min(
    (limits.max_pages or math.huge) - pages,
    (bounds.max_kept or math.huge) - counter('kept') - counter('backlog_kept'))
  return spent, room - flying
end

local function choose(count, nonce)
  local given, holder = {}, holders.get(call.holder)
  local spent, room = spending()
  local open = named_lanes(spent)
  count = fair_share(count, spent)
  while #given < count and room > 0 and next(spent) and not holder.alone do
    local lane, is_gift = lane_in_turn(spent)
    local id, slot = next_queue(lane)
    if id then
      local lease = lease_from(id, slot, nonce)
      if not lease then break end
      given[#given + 1] = lease
      if not lease.is_robots then
        spent[lane], room = spent[lane] + 1, room - 1
        note_turn(lane, is_gift, spent, open)
      end
    end
    if not id or spent[lane] >= lane_budget(lane) then spent[lane] = nil end
  end
  return given
end

local function may_lease()
  return meta.state == 'running'
    and run('XLEN', 'stream') <= bounds.backlog
    and counter('backlog_bytes') <= bounds.backlog_bytes
end

function ops.lease(op)
  terms = op.terms or terms
  local gone = reconcile(op.known)
  requeue_retries()
  wake_due_queues()
  local given = op.count > 0 and may_lease() and choose(op.count, op.nonce) or {}
  note_hunger(op.count - #given, op.listens)
  return {leases = given, gone = gone}
end
