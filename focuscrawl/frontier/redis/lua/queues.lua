-- A queue holds the URLs of one origin and lane, in `queue:<id>`. Scores are negated priorities,
-- so that equal URLs go in the order of their members, which is that of arrival.
--
-- A queue with URLs is ready (wake = 0), asleep (wake > 0), or BLOCKED until a lease on the host
-- `blocker` moves on. Ready is a hint: the clock is checked at each lease. `file` is the only
-- writer of the three indexes of a lane:
--   ready:<lane>    by best URL
--   asleep:<lane>   by time
--   waiting:<lane>  asleep or blocked, and healthy, by best URL: those worth waiting for

local BLOCKED = -1
local unfiled = {}

local function queue_id(origin_name, host, lane)
  local id = origins.get(origin_name).queues[lane]
  if not id then
    id = tostring(bump('queue_serial', 1))
    local origin = origins.edit(origin_name)
    origin.host, origin.queues[lane] = host, id
    queues.put(id, {origin = origin_name, lane = lane, wake = 0, filed = {}})
    open_lane(lane)
  end
  return id
end

local function file_in(index, id, queue, score)
  if (score or nil) == queue.filed[index] then return end
  local key = index .. ':' .. queue.lane
  if score then run('ZADD', key, score, id) else run('ZREM', key, id) end
  queues.edit(id).filed[index] = score or nil
end

local function file(id)
  local queue = queues.get(id)
  local best = tonumber(run('ZRANGE', 'queue:' .. id, '0', '0', 'WITHSCORES')[2])
  file_in('ready', id, queue, queue.wake == 0 and best)
  file_in('asleep', id, queue, queue.wake > 0 and best and queue.wake)
  file_in('waiting', id, queue, queue.wake ~= 0 and not origins.get(queue.origin).problem and best)
end

-- Call this before reading an index. A page's links mostly share a queue, which is filed once.
local function file_queues()
  for id in pairs(unfiled) do file(id) end
  unfiled = {}
end

local function set_wake(id, at, blocker)
  local queue = queues.edit(id)
  queue.wake, queue.blocker, unfiled[id] = at, blocker, true
  if blocker then hosts.edit(blocker).blocked[id] = true end
end

local function wake_due_queues()
  file_queues()
  for _, lane in ipairs(lane_names) do
    local due = run('ZRANGEBYSCORE', 'asleep:' .. lane, '-inf', now, 'LIMIT', 0, BATCH)
    for _, id in ipairs(due) do set_wake(id, 0) end
  end
end

local function best_ready_queue(lane)
  file_queues()
  return run('ZRANGE', 'ready:' .. lane, 0, 0)[1]
end
