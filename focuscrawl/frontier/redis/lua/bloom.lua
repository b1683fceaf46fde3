-- Finished URLs as pybloom-live's own bit array, cut into the strings `bloom:<n>`.
-- Python does the hashing: `bits` is a URL's places, as pairs of a string's number and an offset.

local function is_folded(bits)
  for at = 1, #bits, 8 do
    local part, offset = struct.unpack('>I4I4', bits, at)
    if run('GETBIT', 'bloom:' .. part, offset) == 0 then return false end
  end
  return #bits > 0
end

-- Return whether the filter took the URL. A full one leaves further URLs exact.
local function fold(bits)
  if #bits == 0 or counter('bloom_room') <= 0 then return false end
  local is_new = false
  for at = 1, #bits, 8 do
    local part, offset = struct.unpack('>I4I4', bits, at)
    is_new = run('SETBIT', 'bloom:' .. part, offset, 1) == 0 or is_new
  end
  if is_new then bump('bloom_room', -1) end
  return true
end
