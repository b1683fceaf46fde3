-- One packed record per URL in the hash `urls`, under the first 10 bytes of its key. The origin
-- is its queue's, so only the path is stored.
--
-- A URL is in its queue exactly while QUEUED, in `retries:<lane>` exactly while WAITING, and in
-- `visits` while DONE with a next visit. `take` and `put` keep that true: change a URL between them.

local QUEUED, LEASED, WAITING, DONE, FAILED, REFUSED, OUT_OF_SCOPE = 0, 1, 2, 3, 4, 5, 6
local RECORD = '>BI4I4dI3BB'
local SIGHTING = '>c10BdI4BI4c0I4c0I4c0I4c0I4c0' -- as wire.py packs it

local function find_url(key)
  local packed = run('HGET', 'urls', key)
  if not packed then return nil end
  local flags, queue, serial, priority, depth, redirects, attempts, path_at =
    struct.unpack(RECORD, packed)
  return {
    key = key, state = flags % 8, counted = flags % 16 >= 8, losses = math.floor(flags / 16),
    queue = queue, serial = serial, priority = priority, depth = depth,
    redirects = redirects, attempts = attempts, path = string.sub(packed, path_at),
  }
end

local function queue_of(url)
  return queues.get(tostring(url.queue))
end

local function address(url)
  return queue_of(url).origin .. url.path
end

local function member(url)
  return struct.pack('>I4', url.serial) .. url.key
end

local function schedule_of(url)
  if url.state == WAITING then return 'retries:' .. queue_of(url).lane end
  return url.state == DONE and 'visits'
end

-- A lane's promise is the sum of its queued URLs' scores, in thousandths so that it stays exact.
local function count_queued(url, sign)
  local lane = lanes.edit(queue_of(url).lane)
  lane.promise = lane.promise + sign * math.floor(1000 * math.max(0, math.min(url.priority, 1)))
  bump('queued', sign)
end

local function take(url)
  local schedule = schedule_of(url)
  if url.state == QUEUED then
    local id = tostring(url.queue)
    run('ZREM', 'queue:' .. id, member(url))
    count_queued(url, -1)
    unfiled[id] = true
  elseif schedule then
    url.due_at = run('ZSCORE', schedule, url.key)
    run('ZREM', schedule, url.key)
  end
  return url
end

local function put(url)
  local flags = url.state + (url.counted and 8 or 0) + 16 * url.losses
  local head = struct.pack(
    RECORD, flags, url.queue, url.serial, url.priority, url.depth, url.redirects,
    math.min(url.attempts, 255))
  run('HSET', 'urls', url.key, head .. url.path)
  if url.state == QUEUED then
    local id = tostring(url.queue)
    run('ZADD', 'queue:' .. id, -url.priority, member(url))
    count_queued(url, 1)
    unfiled[id] = true
  elseif url.due_at and schedule_of(url) then
    run('ZADD', schedule_of(url), url.due_at, url.key)
  end
end

local function sightings(blob)
  local at = 1
  return function()
    if at > #blob then return nil end
    local key, state, priority, depth, redirects, origin, host, lane, path, bits
    key, state, priority, depth, redirects, origin, host, lane, path, bits, at =
      struct.unpack(SIGHTING, blob, at)
    return {
      key = key, state = state, priority = priority, depth = depth, redirects = redirects,
      origin = origin, host = host, lane = lane, path = path, bits = bits,
      attempts = 0, losses = 0,
    }
  end
end

local function put_new(new)
  new.queue = queue_id(new.origin, new.host, new.lane)
  new.serial = bump('url_serial', 1) % 2 ^ 32 -- it only breaks ties
  put(new)
end

-- A URL that was lost even alone stays last.
local function place(url, new)
  url.queue = queue_id(new.origin, new.host, new.lane)
  if url.losses <= ALONE_AFTER then url.priority = new.priority end
end

-- A URL that is leased or waiting may come back to its queue, so a sighting counts for it too.
local function sight(url, new)
  local admitted = url.state == OUT_OF_SCOPE
  if url.state > WAITING and not admitted then return end
  local raised = new.priority > url.priority and url.losses <= ALONE_AFTER
  local better = new.state == QUEUED and (admitted or raised)
  if not better and new.depth >= url.depth then return end
  take(url)
  if better then place(url, new) end
  if better and admitted then url.state = QUEUED end
  url.depth, url.redirects = math.min(url.depth, new.depth), math.min(url.redirects, new.redirects)
  put(url)
end

function ops.add(op)
  for new in sightings(ARGV[op.urls]) do
    local url = find_url(new.key)
    if url then sight(url, new) elseif not is_folded(new.bits) then put_new(new) end
  end
end

function ops.revise(op)
  for new in sightings(ARGV[op.urls]) do
    local url = find_url(new.key)
    if not url then -- it was out of scope, which only the folder remembers
      if new.state == QUEUED and not is_folded(new.bits) then put_new(new) end
    elseif url.state == QUEUED or url.state == REFUSED or url.state == OUT_OF_SCOPE then
      place(take(url), new)
      url.state = new.state
      put(url)
    end
  end
end

function ops.rescore(op)
  for new in sightings(ARGV[op.urls]) do
    local url = find_url(new.key)
    if url and url.state == QUEUED then
      place(take(url), new)
      put(url)
    end
  end
end

function ops.reopen(op)
  for new in sightings(ARGV[op.urls]) do
    local url = find_url(new.key)
    if url and url.state >= DONE and url.state <= REFUSED then
      url.losses = 0
      place(take(url), new)
      url.state = QUEUED
      put(url)
    elseif not url and is_folded(new.bits) then
      new.state, new.counted = QUEUED, true
      put_new(new)
    end
  end
end

local function requeue(url)
  take(url).state = QUEUED
  put(url)
end

local function requeue_due(schedule, by)
  local keys = run('ZRANGEBYSCORE', schedule, '-inf', by, 'LIMIT', 0, BATCH)
  for _, key in ipairs(keys) do requeue(find_url(key)) end
  return #keys
end

local function requeue_retries(by)
  local count = 0
  for _, lane in ipairs(lane_names) do count = count + requeue_due('retries:' .. lane, by) end
  return count
end

-- These three work in steps, like SCAN: they are called again until the cursor is '0'.

function ops.retry_all()
  local count = requeue_retries('+inf')
  return {cursor = count >= BATCH and '1' or '0', count = count}
end

function ops.revisit_due()
  local count = requeue_due('visits', now)
  return {cursor = count >= BATCH and '1' or '0', count = count}
end

function ops.revisit_all(op)
  local scan, count = run('HSCAN', 'urls', op.cursor, 'COUNT', BATCH), 0
  for i = 1, #scan[2], 2 do
    local url = find_url(scan[2][i])
    if url.state == DONE then
      requeue(url)
      count = count + 1
    end
  end
  return {cursor = scan[1], count = count}
end
