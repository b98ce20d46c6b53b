-- KEYS: rows. ARGV: for each, the largest mass worth reading.
-- Returns each row: whole, only its header if it is too large, or '' if it does not exist.
local found = {}
for i, key in ipairs(KEYS) do
  local row = redis.call('GETRANGE', key, '0', '4095')
  if #row == 4096 and struct.unpack('>i8', row) <= tonumber(ARGV[i]) then
    row = redis.call('GET', key)
  elseif #row == 4096 then
    row = string.sub(row, 1, 16)
  end
  found[i] = row
end
return found
