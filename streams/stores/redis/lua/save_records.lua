-- Replace records, each only if it is still the one that the writer read.
-- KEYS: records, ages, litter, unlogged, words, details
-- ARGV, nine for each record: id, old revision ('' if none), record, age ('' if none),
--   entry to discard ('' if none), '1' to queue for the log, feature field, words, details
-- Returns the ids that had changed, and the entries that await removal from cells and histories.
local lost = {}
for i = 1, #ARGV, 9 do
  local id, record = ARGV[i], ARGV[i + 2]
  local old = redis.call('HGET', KEYS[1], id)
  if (old and string.sub(old, 1, 8) or '') ~= ARGV[i + 1] then
    lost[#lost + 1] = id
  else
    redis.call('HSET', KEYS[1], id, record)
    if ARGV[i + 3] ~= '' then
      redis.call('ZADD', KEYS[2], ARGV[i + 3], id)
    elseif old then
      redis.call('ZREM', KEYS[2], id)
    end
    if ARGV[i + 4] ~= '' then redis.call('SADD', KEYS[3], ARGV[i + 4]) end
    if ARGV[i + 5] == '1' then
      redis.call('HSET', KEYS[4], id, record)
    elseif old then
      redis.call('HDEL', KEYS[4], id)
    end
    if ARGV[i + 7] ~= '' then
      redis.call('HSET', KEYS[5], ARGV[i + 6], ARGV[i + 7])
      redis.call('HSET', KEYS[6], ARGV[i + 6], ARGV[i + 8])
    elseif old and redis.call('HDEL', KEYS[5], ARGV[i + 6]) == 1 then
      redis.call('HDEL', KEYS[6], ARGV[i + 6])
    end
  end
end
return {lost, redis.call('SMEMBERS', KEYS[3])}
