-- The atomic steps of the State port's Frontier. KEYS[1] is the job's key prefix, ARGV[1] the step.
-- A ticket's stage is "held", "claimed", "fetched", or "queued" followed by its host.
local job = KEYS[1]
local COUNTERS, SEEN, ENTRIES, STAGES = job .. 'counters', job .. 'seen', job .. 'entries', job .. 'stages'
local HELD, HOSTS, QUEUE = job .. 'held', job .. 'hosts', job .. 'queue:'
local call = redis.call

local counts, amounts = {}, {}
local stored = call('HGETALL', COUNTERS)
if #stored == 0 then return {} end
for i = 1, #stored, 2 do counts[stored[i]] = tonumber(stored[i + 1]) end

local function add(name, amount)
  counts[name] = (counts[name] or 0) + amount
  amounts[name] = (amounts[name] or 0) + amount
end

local function has_room(limit)
  return counts.claimed + counts.queued + counts.fetched + (counts.kept or 0) < limit
end

local function leave(ticket, stage)
  if stage == 'held' then
    call('ZREM', HELD, ticket)
  elseif string.sub(stage, 1, 6) == 'queued' then
    local host = string.sub(stage, 7)
    call('ZREM', QUEUE .. host, ticket)
    if call('EXISTS', QUEUE .. host) == 0 then call('ZREM', HOSTS, host) end
    stage = 'queued'
  end
  add(stage, -1)
end

local function enter(ticket, stage, host)
  call('HSET', STAGES, ticket, stage .. (host or ''))
  add(stage, 1)
end

-- Scores order by depth and then by arrival, and stay exact in a double.
local DEPTH = 2 ^ 32
local function rank(depth)
  add('arrivals', 1)
  return string.format('%.0f', depth * DEPTH + counts.arrivals % DEPTH)
end

local steps, result = {}, {}

function steps.claim()
  local limit, max_held = tonumber(ARGV[2]), tonumber(ARGV[3])
  for i = 4, #ARGV, 4 do
    local ticket, depth, entry = ARGV[i], tonumber(ARGV[i + 1]), ARGV[i + 3]
    local hold = ARGV[i + 2] == '1' or not has_room(limit)
    local opens = call('SISMEMBER', SEEN, ticket) == 0
    if opens and hold and counts.held >= max_held then
      add('overflow', 1)
      opens = false
    elseif opens then
      call('SADD', SEEN, ticket)
    else
      local stage = call('HGET', STAGES, ticket)
      if stage == 'claimed' then
        result[#result + 1] = call('HGET', ENTRIES, ticket)
      elseif stage == 'held' and depth < math.floor(call('ZSCORE', HELD, ticket) / DEPTH) then
        leave(ticket, stage)
        opens = true
      end
    end
    if opens then
      call('HSET', ENTRIES, ticket, entry)
      enter(ticket, hold and 'held' or 'claimed')
      if hold then call('ZADD', HELD, rank(depth), ticket) else result[#result + 1] = entry end
    end
  end
end

function steps.release()
  local below = string.format('(%.0f', (ARGV[2] + 1) * DEPTH)
  for _, ticket in ipairs(call('ZRANGEBYSCORE', HELD, 0, below, 'LIMIT', 0, ARGV[4])) do
    if not has_room(tonumber(ARGV[3])) then break end
    leave(ticket, 'held')
    enter(ticket, 'claimed')
    result[#result + 1] = call('HGET', ENTRIES, ticket)
  end
end

function steps.enqueue()
  for i = 2, #ARGV, 4 do
    local ticket, host = ARGV[i], ARGV[i + 2]
    if call('HGET', STAGES, ticket) == 'claimed' then
      leave(ticket, 'claimed')
      enter(ticket, 'queued', host)
      call('ZADD', QUEUE .. host, rank(ARGV[i + 1]), ticket)
      call('ZADD', HOSTS, ARGV[i + 3], host)
    end
  end
end

function steps.peek()
  for i = 2, #ARGV, 2 do
    local tickets = call('ZRANGEBYSCORE', QUEUE .. ARGV[i], 0, '+inf', 'LIMIT', 0, ARGV[i + 1])
    result[#result + 1] = #tickets > 0 and call('HMGET', ENTRIES, unpack(tickets)) or {}
  end
end

function steps.dequeue()
  for i = 2, #ARGV do
    local stage = call('HGET', STAGES, ARGV[i])
    if stage and string.sub(stage, 1, 6) == 'queued' then
      leave(ARGV[i], stage)
      enter(ARGV[i], 'fetched')
    end
  end
end

function steps.close()
  for ticket, own in pairs(cjson.decode(ARGV[2])) do
    local stage = call('HGET', STAGES, ticket)
    if stage then
      leave(ticket, stage)
      call('HDEL', STAGES, ticket)
      call('HDEL', ENTRIES, ticket)
      for name, amount in pairs(own) do add(name, amount) end
    end
  end
end

steps[ARGV[1]]()
for name, amount in pairs(amounts) do call('HINCRBY', COUNTERS, name, amount) end
return result
