-- Remove records from a hash, each only if it still has the given revision.
-- KEYS: the hash, and optionally a sorted set to remove the ids from too
-- ARGV, two for each record: id, revision
for i = 1, #ARGV, 2 do
  local old = redis.call('HGET', KEYS[1], ARGV[i])
  if old and string.sub(old, 1, 8) == ARGV[i + 1] then
    redis.call('HDEL', KEYS[1], ARGV[i])
    if KEYS[2] then redis.call('ZREM', KEYS[2], ARGV[i]) end
  end
end
