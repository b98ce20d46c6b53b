-- What has happened to a cell since a version.
-- KEYS: its version, its change log. ARGV: the version that the reader has.
-- Returns the version, then the log items if the log reaches back that far.
local version = tonumber(redis.call('GET', KEYS[1])) or 0
local missed = version - tonumber(ARGV[1])
if missed <= 0 or missed > redis.call('LLEN', KEYS[2]) then return {version} end
return {version, redis.call('LRANGE', KEYS[2], -missed, -1)}
