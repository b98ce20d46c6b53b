-- Replace the start of a row with a shorter string of the same totals, unless it has changed.
-- KEYS: the row. ARGV: the length and SHA-1 of the changes that were read, and their compact form.
local row, length = redis.call('GET', KEYS[1]), tonumber(ARGV[1])
if row and redis.sha1hex(string.sub(row, 17, 16 + length)) == ARGV[2] then
  local head = string.sub(row, 1, 8) .. struct.pack('>i8', #ARGV[3])
  redis.call('SET', KEYS[1], head .. ARGV[3] .. string.sub(row, 17 + length))
end
