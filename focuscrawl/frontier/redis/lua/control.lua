-- What the control node publishes and reads, and how it fills a new crawl.

local function first_score(key)
  return tonumber(run('ZRANGE', key, 0, 0, 'WITHSCORES')[2]) or math.huge
end

function ops.stats()
  file_queues()
  local total, pages, ready, wakes_at = 0, {}, false, math.huge
  for _, name in ipairs(lane_names) do
    local count = lanes.get(name).pages
    total = total + count
    if count > 0 then pages[name] = count end
    if count < lane_budget(name) then
      ready = ready or run('EXISTS', 'ready:' .. name) == 1
      wakes_at = math.min(wakes_at, first_score('asleep:' .. name), first_score('retries:' .. name))
    end
  end
  leases.flush()
  return {
    pages = total, lanes = pages, ready = ready,
    wakes_in = wakes_at - now <= HORIZON and exact(math.max(wakes_at - now, 0)) or cjson.null,
    queued = counter('queued'), leased = run('HLEN', 'leases'),
    held = call.holder and holders.get(call.holder).held or 0,
    backlog = run('XLEN', 'stream'), backlog_bytes = counter('backlog_bytes'),
    kept = counter('kept') + counter('backlog_kept'),
    state = meta.state, reason = meta.reason, version = meta.version,
  }
end

function ops.nodes()
  local nodes = {}
  for _, id in ipairs(run('ZRANGE', 'deadlines', 0, -1)) do
    local holder = holders.get(id)
    nodes[#nodes + 1] = {
      name = holder.name, in_flight = holder.held, silent_for = now - holder.seen_at,
      report = run('HGET', 'reports', id) or '{}',
    }
  end
  return nodes
end

function ops.set(op)
  for field, value in pairs(op.fields) do set_meta(field, value) end
  if op.config then run('SET', 'config', ARGV[op.config]) end
end

function ops.acknowledge(op)
  for _, entry in ipairs(op.entries) do
    if run('XDEL', 'stream', entry.id) == 1 then
      bump('backlog_bytes', -entry.size)
      bump('backlog_kept', entry.kept and -1 or 0)
    end
  end
  if op.kept then bump('kept', op.kept - counter('kept')) end
  return bump('acknowledgements', 1)
end

function ops.load_bloom(op)
  run('SET', 'bloom:' .. op.part, ARGV[op.bytes])
end

function ops.load_lanes(op)
  for name, pages in pairs(op.pages) do
    local lane = open_lane(name)
    lane.pages, lane.gifts = pages, pages -- the folder does not know the gifts, so all start level
  end
end

function ops.load_hosts(op)
  for _, row in ipairs(op.rows) do
    hosts.edit(row.host).strained = row.strained == 1
    snooze(row.host, row.wait)
  end
end

function ops.load_origins(op)
  for _, row in ipairs(op.rows) do
    origins.edit(row.origin).host = row.host
    set_health(row.origin, row.failures, row.problem ~= nil, row.wait)
    if row.rules then set_rules(row.origin, row) end
  end
end

function ops.load_urls(op)
  local index = 0
  for url in candidates(ARGV[op.urls]) do
    index = index + 1
    local row = op.rows[index]
    url.attempts, url.losses, url.counted = row.attempts, row.losses, row.counted == 1
    url.due_at = row.due_in and now + row.due_in
    local is_loaded = find_url(url.key) or (url.state == DONE and fold(url.bits))
    if not is_loaded then
      put_new(url, row.referrer)
      if row.memo then set_memo(url, row.memo) end
    end
  end
end

function ops.open(op)
  if meta.state == 'building' then set_meta('state', op.state) end -- else a pause or stop came
  if op.rest then set_meta('rebuilt_at', now) end
  set_meta('epoch', call.epoch)
end
