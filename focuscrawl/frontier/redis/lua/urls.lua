-- One packed record per URL in the hash `urls`, under the first 10 bytes of its key. The origin
-- is its queue's, so only the path is stored, and on a second line the referrer, likewise shortened
-- if it can be. A DONE URL has neither: whoever reopens it brings them.
--
-- A URL is in its queue exactly while QUEUED, and in `retries:<lane>` exactly while WAITING.
-- `take` and `put` keep that true: change a URL between them.

local QUEUED, LEASED, WAITING, DONE, FAILED, REFUSED, OUT_OF_SCOPE = 0, 1, 2, 3, 4, 5, 6
local RECORD = '>BI4I4dI3BB'
local CANDIDATE = '>c10BdI4BI4c0I4c0I4c0I4c0I4c0I4c0' -- as wire.py packs it

-- Writing a number as text is slow, and a call meets few queues.
local queue_names = setmetatable({}, {__index = function(names, number)
  names[number] = string.format('%d', number)
  return names[number]
end})

local function find_url(key, packed)
  packed = packed or run('HGET', 'urls', key)
  if not packed then return nil end
  local flags, queue, serial, priority, depth, redirects, attempts, path_at =
    struct.unpack(RECORD, packed)
  local path, referrer = string.match(packed, '^([^\n]*)\n?(.*)', path_at)
  return {
    key = key, state = flags % 8, counted = flags % 16 >= 8, losses = math.floor(flags / 16),
    queue = queue_names[queue], serial = serial, priority = priority, depth = depth,
    redirects = redirects, attempts = attempts, path = path,
    referrer = referrer ~= '' and referrer or nil,
  }
end

local function queue_of(url)
  return queues.get(url.queue)
end

local function address(url)
  return queue_of(url).origin .. url.path
end

local function set_referrer(url, origin, referrer)
  local is_own = referrer and string.sub(referrer, 1, #origin + 1) == origin .. '/'
  url.referrer = is_own and string.sub(referrer, #origin + 1) or referrer
end

local function referrer_of(url)
  local is_own = url.referrer and string.sub(url.referrer, 1, 1) == '/'
  return is_own and queue_of(url).origin .. url.referrer or url.referrer
end

local function member(url)
  return struct.pack('>I4', url.serial) .. url.key
end

local function retries_of(url)
  return 'retries:' .. queue_of(url).lane
end

-- A lane's `promise` is the sum of its queued URLs' scores, in thousandths so that it stays exact.
local function count_queued(url, sign)
  local lane = lanes.edit(queue_of(url).lane)
  lane.promise = lane.promise + sign * math.floor(1000 * math.max(0, math.min(url.priority, 1)))
  bump('queued', sign)
end

-- One that `stays` in its queue only gets a new score there from `put`.
local function take(url, stays)
  if url.state == QUEUED then
    if not stays then run('ZREM', 'queue:' .. url.queue, member(url)) end
    count_queued(url, -1)
    unfiled[url.queue] = true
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
  local tail = url.referrer and url.path .. '\n' .. url.referrer or url.path
  run('HSET', 'urls', url.key, url.state == DONE and head or head .. tail)
  if url.state == QUEUED then
    run('ZADD', 'queue:' .. url.queue, -url.priority, member(url))
    count_queued(url, 1)
    unfiled[url.queue] = true
  elseif url.state == WAITING then
    run('ZADD', retries_of(url), url.due_at or now, url.key)
  end
end

local function set_memo(url, memo)
  if memo then run('HSET', 'memos', url.key, memo) else run('HDEL', 'memos', url.key) end
end

local function candidates(blob)
  local at = 1
  return function()
    if at > #blob then return nil end
    local key, state, priority, depth, redirects, origin, host, lane, path, bits, request
    key, state, priority, depth, redirects, origin, host, lane, path, bits, request, at =
      struct.unpack(CANDIDATE, blob, at)
    return {
      key = key, state = state, priority = priority, depth = depth, redirects = redirects,
      origin = origin, host = host, lane = lane, path = path, bits = bits,
      request = request ~= '' and request or nil, attempts = 0, losses = 0,
    }
  end
end

local function put_new(new, referrer)
  set_referrer(new, new.origin, referrer)
  new.queue = queue_id(new.origin, new.host, new.lane)
  new.serial = bump('url_serial', 1) % 2 ^ 32 -- it only breaks ties
  put(new)
  if new.request then run('HSET', 'requests', new.key, new.request) end
end

-- A URL that was lost even alone stays last.
local function place(url, new)
  if queue_of(url).lane ~= new.lane then url.queue = queue_id(new.origin, new.host, new.lane) end
  if url.losses <= ALONE_AFTER then url.priority = new.priority end
end

-- A URL that is leased or waiting may come back to its queue, so a new inlink counts for it too.
local function add_inlink(url, new)
  local admitted = url.state == OUT_OF_SCOPE
  if url.state > WAITING and not admitted then return end
  local raised = new.priority > url.priority and url.losses <= ALONE_AFTER
  local better = new.state == QUEUED and (admitted or raised)
  if not better and new.depth >= url.depth then return end
  take(url, not better or queue_of(url).lane == new.lane)
  if better then place(url, new) end
  if better and admitted then url.state = QUEUED end
  url.depth, url.redirects = math.min(url.depth, new.depth), math.min(url.redirects, new.redirects)
  put(url)
end

local function attach(url, request)
  local waits = url.state == QUEUED or url.state == WAITING or url.state == OUT_OF_SCOPE
  return waits and run('HSETNX', 'requests', url.key, request) == 1
end

-- Most links are no news, which the head of the record is enough to show.
local function changes_nothing(packed, new)
  local flags, _, _, priority, depth = struct.unpack(RECORD, packed)
  local state = flags % 8
  if state == OUT_OF_SCOPE then return false end
  return state > WAITING or (new.priority <= priority and new.depth >= depth)
end

-- Return how many requests were duplicates.
function ops.add(op)
  local duplicates = 0
  for new in candidates(ARGV[op.urls]) do
    local packed = run('HGET', 'urls', new.key)
    local is_news = packed and (new.request or not changes_nothing(packed, new))
    local url = is_news and find_url(new.key, packed)
    if url then add_inlink(url, new) end
    if not packed and not is_folded(new.bits) then
      put_new(new, op.referrer)
    elseif new.request and not (url and attach(url, new.request)) then
      duplicates = duplicates + 1
    end
  end
  return duplicates
end

function ops.revise(op)
  for new in candidates(ARGV[op.urls]) do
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
  for new in candidates(ARGV[op.urls]) do
    local url = find_url(new.key)
    if url and url.state == QUEUED then
      place(take(url, queue_of(url).lane == new.lane), new)
      put(url)
    end
  end
end

function ops.reopen(op)
  local index = 0
  for new in candidates(ARGV[op.urls]) do
    index = index + 1
    local url, history = find_url(new.key), op.rows[index]
    if url and url.state >= WAITING and url.state <= REFUSED then
      url.losses, url.path = 0, url.state == DONE and new.path or url.path
      set_referrer(url, new.origin, history.referrer or referrer_of(url))
      place(take(url), new)
      url.state = QUEUED
      put(url)
    elseif not url and is_folded(new.bits) then
      new.state, new.counted, url = QUEUED, history.counted, new
      put_new(new, history.referrer)
    end
    if url and url.state <= WAITING then set_memo(url, history.memo) end
  end
end

local function requeue_retries()
  for _, lane in ipairs(lane_names) do
    local due = run('ZRANGEBYSCORE', 'retries:' .. lane, '-inf', now, 'LIMIT', 0, BATCH)
    for _, key in ipairs(due) do
      local url = take(find_url(key))
      url.state = QUEUED
      put(url)
    end
  end
end
