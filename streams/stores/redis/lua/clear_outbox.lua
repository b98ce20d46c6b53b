-- KEYS: a ledger's state. ARGV: the sequence number whose changes every shard now has.
if redis.call('HGET', KEYS[1], 'sequence') == ARGV[1] then redis.call('HDEL', KEYS[1], 'outbox') end
