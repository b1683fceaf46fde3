-- Which lane is served next.
--
-- Lanes take turns: the one that has spent least goes first. A lane with nothing ready leaves its
-- turns spare, and those go as `gifts` to the lane with the highest sum of queued scores. A gift
-- does not count as a turn, or the others would only catch up afterwards.

-- `spent` has the lanes that may still have something ready. Also return whether it is a gift.
local function lane_in_turn(spent)
  if spent[''] then return '' end
  local is_gift, first, least = counter('spare_turns') >= 1, nil, math.huge
  for name, pages in pairs(spent) do
    local lane = lanes.get(name)
    local rank = is_gift and -lane.promise or pages - lane.gifts
    if rank < least or (rank == least and name < first) then first, least = name, rank end
  end
  return first, is_gift
end

local function named_lanes(spent)
  local count = spent[''] and -1 or 0
  for _ in pairs(spent) do count = count + 1 end
  return count
end

-- A page was leased from `name`. Of `open` lanes, those not in `spent` had nothing ready.
local function note_turn(name, is_gift, spent, open)
  local busy = named_lanes(spent)
  if is_gift then
    local lane = lanes.edit(name)
    lane.gifts = lane.gifts + 1
    bump('spare_turns', -1)
  elseif name ~= '' and busy > 1 and busy < open then -- with one busy lane, there is no choice
    bump('spare_turns', (open - busy) / busy)
  end
end
