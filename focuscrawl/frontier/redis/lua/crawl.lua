-- The files of this folder are joined into one script, in the order that script.py gives.
-- A call is a list of operations: ARGV[1] is JSON, and the other arguments are binary blobs.
--
-- 1. The epoch is checked before anything is written.
-- 2. An error does not roll back, so Python checks every value first, and no operation refuses.
-- 3. cjson and `..` keep 14 digits. Tokens are strings, floats are stored with cmsgpack or struct,
--    and they leave through `exact`.
-- 4. Records are cached for one call, and written back by main.lua.

local call = cjson.decode(ARGV[1])
local prefix = string.sub(KEYS[1], 1, -#'meta' - 1)
local ops = {}

local BATCH = 1000 -- items of upkeep in one call, since Redis serves nobody else meanwhile

local function run(command, key, ...)
  return redis.call(command, prefix .. key, ...)
end

-- One command for many fields costs far less than one for each.
local function set_fields(key, fields)
  local flat, size = {}, 0
  for name, value in pairs(fields) do
    flat[size + 1], flat[size + 2], size = name, value, size + 2
  end
  for first = 1, size, 2 * BATCH do
    run('HSET', key, unpack(flat, first, math.min(first + 2 * BATCH - 1, size)))
  end
end

local function exact(number)
  return string.format('%.17g', number)
end

-- While a Redis Cluster moves our slot, a missing key is an error. It must come before any write.
run('EXISTS', 'missing')

local meta = {}
local fields = run('HGETALL', 'meta')
for i = 1, #fields, 2 do meta[fields[i]] = fields[i + 1] end
if meta[call.building and 'building' or 'epoch'] ~= call.epoch then
  return redis.error_reply('CRAWLGONE')
end

local function set_meta(field, value)
  meta[field] = value
  run('HSET', 'meta', field, value)
end

local changed_counters = {}

local function counter(name)
  return tonumber(meta[name]) or 0
end

local function bump(name, by)
  local count = counter(name) + by
  meta[name], changed_counters[name] = count, count
  return count
end

local now = call.now
if not now then
  local time = redis.call('TIME')
  now = time[1] + time[2] / 1e6
end

local limits = cjson.decode(meta.limits or '{}')
local bounds = cjson.decode(meta.bounds or '{}')

-- A hash of tables. `fresh` makes the record for an id that has none.
local function records(key, fresh)
  local self, cache, dirty = {}, {}, {}

  function self.get(id)
    if cache[id] == nil then
      local packed = run('HGET', key, id)
      cache[id] = packed and cmsgpack.unpack(packed) or fresh and fresh() or false
    end
    return cache[id]
  end

  function self.edit(id)
    self.put(id, self.get(id) or fresh()) -- it may have been deleted earlier in this call
    return cache[id]
  end

  function self.put(id, record) -- false deletes
    cache[id], dirty[id] = record, true
  end

  function self.flush()
    if not next(dirty) then return end
    local fields = {}
    for id in pairs(dirty) do
      if cache[id] then fields[id] = cmsgpack.pack(cache[id]) else run('HDEL', key, id) end
    end
    set_fields(key, fields)
    dirty = {}
  end

  return self
end

local hosts = records('hosts', function()
  return {next_at = 0, delays = {}, open = {}, blocked = {}}
end)
local origins = records('origins', function()
  return {next_at = 0, failures = 0, robots_until = 0, redirects = 0, queues = {}}
end)
local lanes = records('lanes', function()
  return {pages = 0, flying = 0, gifts = 0, promise = 0}
end)
local holders = records('holders', function() return {held = 0, tokens = {}} end)
local queues = records('queues')
local leases = records('leases')

local lane_names = run('HKEYS', 'lanes')

local function open_lane(name)
  for _, known in ipairs(lane_names) do
    if known == name then return lanes.edit(name) end
  end
  lane_names[#lane_names + 1] = name
  return lanes.edit(name)
end

local function lane_budget(name)
  return limits.lane_pages[name] or math.huge
end
