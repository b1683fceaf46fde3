-- A lease for a browser's request, which is in no queue. See `Frontier.lease_subresource`.

function ops.lease_subresource(op)
  local origin = origins.edit(op.origin)
  origin.host = op.host
  local slot = slot_of(op.origin)
  local wait = math.max(slot.at - now, 0)
  if wait > SUBRESOURCE_PATIENCE then return {} end
  if slot.is_busy then
    snooze(slot.host, SUBRESOURCE_CLAIM)
    return {is_busy = true}
  end
  local lease = {
    token = open_lease(op.nonce, {origin = op.origin, lane = ''}, slot),
    origin = op.origin, gap = exact(slot.gap), failures = origin.failures, url = op.url,
    is_subresource = true,
  }
  if slot.robots_url then
    lease.url, lease.is_robots, lease.redirects = slot.robots_url, true, origin.redirects
  elseif limits.robots then
    lease.rules = run('HGET', 'robots', op.origin) or nil
  end
  return {lease = lease, wait = exact(wait)}
end
