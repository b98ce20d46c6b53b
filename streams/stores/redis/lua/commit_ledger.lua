-- Record what a ledger has counted, together with the table changes that it now owes.
-- KEYS: the ledger's state, then the hashes to write
-- ARGV: the sequence number read, the next one, the outbox ('' if nothing is owed), then three
--   for each write: index into KEYS, field, value ('' to delete)
-- Returns 0, having written nothing, if somebody else committed first.
if (redis.call('HGET', KEYS[1], 'sequence') or '0') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'sequence', ARGV[2], 'outbox', ARGV[3])
for i = 4, #ARGV, 3 do
  if ARGV[i + 2] == '' then
    redis.call('HDEL', KEYS[tonumber(ARGV[i])], ARGV[i + 1])
  else
    redis.call('HSET', KEYS[tonumber(ARGV[i])], ARGV[i + 1], ARGV[i + 2])
  end
end
return 1
