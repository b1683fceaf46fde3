-- A turn on a host's clock for a request that is in no queue. See `Frontier.borrow`.

function ops.borrow(op)
  local origin = origins.edit(op.origin)
  origin.host = op.host
  local turn = turn_of(op.origin)
  local wait = math.max(turn.at - now, 0)
  if wait > op.patience then return {} end
  if turn.is_busy then
    hold(turn.host, op.claim)
    return {is_busy = true}
  end
  local lease = {
    token = open_lease(op.nonce, {origin = op.origin, lane = ''}, turn),
    origin = op.origin, gap = exact(turn.gap), failures = origin.failures, url = op.url,
  }
  if turn.robots_url then
    lease.url, lease.is_robots, lease.redirects = turn.robots_url, true, origin.redirects
  elseif limits.robots then
    lease.rules = run('HGET', 'robots', op.origin) or nil
  end
  return {lease = lease, wait = exact(wait)}
end
