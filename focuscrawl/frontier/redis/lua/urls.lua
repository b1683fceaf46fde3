-- One packed record per URL in the hash `urls`, under the first 10 bytes of its key. The origin
-- is its queue's, so only the path is stored. A DONE URL has none: whoever reopens it brings it.
--
-- A URL is in its queue exactly while QUEUED, and in `retries:<lane>` exactly while WAITING.
-- `take` and `put` keep that true: change a URL between them.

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

local function retries_of(url)
  return 'retries:' .. queue_of(url).lane
end

-- A lane's promise is the sum of its queued URLs' scores, in thousandths so that it stays exact.
local function count_queued(url, sign)
  local lane = lanes.edit(queue_of(url).lane)
  lane.promise = lane.promise + sign * math.floor(1000 * math.max(0, math.min(url.priority, 1)))
  bump('queued', sign)
end

local function take(url)
  if url.state == QUEUED then
    local id = tostring(url.queue)
    run('ZREM', 'queue:' .. id, member(url))
    count_queued(url, -1)
    unfiled[id] = true
  elseif url.state == WAITING then
    url.due_at = run('ZSCORE', retries_of(url), url.key)
    run('ZREM', retries_of(url), url.key)
  end
  return url
end

local function put(url)
  local flags = url.state + (url.counted and 8 or 0) + 16 * url.losses
  local head = struct.pack(
    RECORD, flags, url.queue, url.serial, url.priority, url.depth, url.redirects,
    math.min(url.attempts, 255))
  run('HSET', 'urls', url.key, url.state == DONE and head or head .. url.path)
  if url.state == QUEUED then
    local id = tostring(url.queue)
    run('ZADD', 'queue:' .. id, -url.priority, member(url))
    count_queued(url, 1)
    unfiled[id] = true
  elseif url.state == WAITING then
    run('ZADD', retries_of(url), url.due_at or now, url.key)
  end
end

local function set_memo(url, memo)
  if memo then run('HSET', 'memos', url.key, memo) else run('HDEL', 'memos', url.key) end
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
  local index = 0
  for new in sightings(ARGV[op.urls]) do
    index = index + 1
    local url, past = find_url(new.key), op.rows[index]
    if url and url.state >= DONE and url.state <= REFUSED then
      url.losses, url.path = 0, url.state == DONE and new.path or url.path
      place(take(url), new)
      url.state = QUEUED
      put(url)
    elseif not url and is_folded(new.bits) then
      new.state, new.counted, url = QUEUED, past.counted, new
      put_new(new)
    end
    if url and url.state <= WAITING then set_memo(url, past.memo) end
  end
end

local function requeue_retries(by)
  local count = 0
  for _, lane in ipairs(lane_names) do
    for _, key in ipairs(run('ZRANGEBYSCORE', 'retries:' .. lane, '-inf', by, 'LIMIT', 0, BATCH)) do
      local url = take(find_url(key))
      url.state, count = QUEUED, count + 1
      put(url)
    end
  end
  return count
end

-- This works in steps, like SCAN: it is called again until it returns the cursor '0'.
function ops.retry_all()
  return requeue_retries('+inf') >= BATCH and '1' or '0'
end
