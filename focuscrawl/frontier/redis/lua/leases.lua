-- How a lease begins and ends, and the holders who have them.
--
-- An open lease is in `leases`, in its host's `open` and, as true, in its holder's `tokens`.
-- A completed one stays in `tokens` as false until the holder shows that it heard the reply.
-- A token is the caller's random digits and a serial, so it is new even if Redis lost some writes.

local function open_lease(nonce, queue, slot, url)
  local token = nonce .. string.format('%06d', bump('lease_serial', 1) % 1e6)
  leases.put(token, {
    holder = call.holder, key = url and url.key, origin = queue.origin, lane = queue.lane,
    host = slot.host, gap = slot.gap, has_request = url and url.request and true,
  })
  hosts.edit(slot.host).open[token] = {
    stage = LEASED_STAGE, gap = slot.gap, at = now, asking = not url and queue.origin or nil,
  }
  local holder = holders.edit(call.holder)
  holder.tokens[token], holder.held = true, holder.held + 1
  if url then
    local lane = lanes.edit(queue.lane)
    lane.flying = lane.flying + 1
    holder.alone = url.losses >= ALONE_AFTER
  end
  return token
end

-- Return the stage that the lease had reached.
local function close_lease(token, lease)
  local host, holder = hosts.edit(lease.host), holders.edit(lease.holder)
  local stage = host.open[token].stage
  host.open[token] = nil
  holder.tokens[token], holder.held, holder.alone = false, holder.held - 1, false
  if lease.key then
    local lane = lanes.edit(lease.lane)
    lane.flying = lane.flying - 1
  end
  leases.put(token, false)
  return stage
end

local function take_back(token, lost)
  local lease = leases.get(token)
  close_lease(token, lease)
  holders.edit(lease.holder).tokens[token] = nil
  snooze(lease.host, lease.gap) -- its request may have gone out just now
  if not lease.key then return end
  local url = find_url(lease.key)
  url.losses = url.losses + (lost and 1 or 0)
  url.state = url.losses < GIVE_UP_AFTER and QUEUED or FAILED
  if url.losses > ALONE_AFTER then url.priority = LAST_PRIORITY end
  put(url)
  if url.state == FAILED then run('XADD', 'stream', '*', 'given_up', address(url)) end
end

local function remove_holder(id, lost)
  -- A full Redis lets a script go on whose first write is a removal, so the stream can still drain.
  run('ZREM', 'deadlines', id)
  for token, is_open in pairs(holders.get(id).tokens) do
    if is_open then take_back(token, lost) end
  end
  holders.put(id, false)
  run('ZREM', 'hungry', id)
  run('HDEL', 'reports', id)
end

-- Every call expires the overdue holders. So if a caller that could not reach Redis still finds
-- some, nobody else could reach it either: they get a new deadline, and keep their leases.
local function expire_holders()
  local overdue = run('ZRANGEBYSCORE', 'deadlines', '-inf', now, 'WITHSCORES')
  for i = 1, #overdue, 2 do
    local id = overdue[i]
    if call.was_cut_off then
      local holder = holders.edit(id)
      run('ZADD', 'deadlines', now + overdue[i + 1] - holder.seen_at, id)
      holder.seen_at = now
    else
      remove_holder(id, true)
    end
  end
end

local function renew()
  run('ZADD', 'deadlines', now + call.lease_time, call.holder)
  local holder = holders.edit(call.holder)
  holder.name, holder.seen_at = call.name, now
end

-- The holder says which leases it knows of. Any other came in a reply that was lost, or was
-- completed in a write that was lost, and goes back. Return those that only the holder has.
local function reconcile(known)
  local tokens, is_known, gone = holders.edit(call.holder).tokens, {}, {}
  for _, token in ipairs(known) do
    is_known[token] = true
    if tokens[token] == nil then gone[#gone + 1] = token end
  end
  for token, is_open in pairs(tokens) do
    if not is_known[token] then
      if is_open then take_back(token, false) else tokens[token] = nil end
    end
  end
  return gone
end

local function advance(token, stage)
  local lease = leases.get(token)
  local open = lease and hosts.edit(lease.host).open[token]
  if not open or open.stage >= stage then return nil end
  open.stage = stage
  return lease
end

function ops.sent(op)
  local lease = advance(op.token, SENT)
  if lease then snooze(lease.host, lease.gap + SEND_MARGIN) end
end

function ops.release(op)
  local lease = advance(op.token, RELEASED)
  if not lease then return end
  snooze(lease.host, op.wait)
  if op.failures then
    hosts.edit(lease.host).strained = op.strained
    set_health(lease.origin, op.failures, op.has_problem, op.origin_wait)
  end
end

local function close_url(lease, op)
  local url = find_url(lease.key)
  url.state = op.state
  if op.is_page and not url.counted then
    local lane = lanes.edit(lease.lane)
    url.counted, lane.pages = true, lane.pages + 1
  end
  if url.state ~= QUEUED then
    url.losses, url.attempts = 0, url.state == WAITING and url.attempts + 1 or 0
    url.due_at, url.path = now + (op.due_in or 0), op.path or url.path
  end
  if url.state > WAITING then set_memo(url, nil) end
  if op.request then run('HSET', 'requests', url.key, ARGV[op.request]) end
  if url.state == DONE and lease.has_request then run('HDEL', 'requests', url.key) end
  if url.state == DONE and fold(ARGV[op.bits]) then run('HDEL', 'urls', url.key) else put(url) end
end

local function append(kind, payload)
  run('XADD', 'stream', '*', kind, payload)
  bump('backlog_bytes', #payload)
end

function ops.propose(op)
  append('proposed', ARGV[op.payload])
end

function ops.complete(op)
  local lease = leases.get(op.token)
  if not lease then -- a repeat after a lost reply gets the answer that was lost
    return op.is_unanswered and holders.get(call.holder).tokens[op.token] == false
  end
  if op.payload then
    append(op.kept and 'kept' or 'payload', ARGV[op.payload])
    bump('backlog_kept', op.kept and 1 or 0)
  end
  -- If nobody said whether a request went out, assume it did.
  if close_lease(op.token, lease) < RELEASED then snooze(lease.host, lease.gap) end
  if lease.key then
    close_url(lease, op)
  else
    if op.robots then save_robots(lease.origin, op.robots) end
    unblock(lease.host)
  end
  ops.add(op)
  return true
end

function ops.report(op)
  run('HSET', 'reports', call.holder, op.json)
end

function ops.leave()
  remove_holder(call.holder, false)
end
