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

-- One command for many tickets costs far less than one for each, so writes wait for `flush`.
local waiting = {}
local function later(command, key, first, second)
  waiting[command] = waiting[command] or {}
  local arguments = waiting[command][key] or {}
  waiting[command][key] = arguments
  arguments[#arguments + 1] = first
  arguments[#arguments + 1] = second
end

local function flush()
  for _, command in ipairs({'ZREM', 'HDEL', 'SADD', 'HSET', 'ZADD'}) do
    for key, arguments in pairs(waiting[command] or {}) do call(command, key, unpack(arguments)) end
  end
  waiting = {}
end

-- Every `stride`th argument from `first` on.
local function tickets_from(first, stride)
  local tickets = {}
  for i = first, #ARGV, stride do tickets[#tickets + 1] = ARGV[i] end
  return tickets
end

local function values_of(hash, tickets)
  return #tickets > 0 and call('HMGET', hash, unpack(tickets)) or {}
end

local function host_in(stage)
  return string.match(stage, '^queued(.*)')
end

local hosts_left = {}
local function leave(ticket, stage)
  local host = host_in(stage)
  if host then
    later('ZREM', QUEUE .. host, ticket)
    hosts_left[host] = true
  elseif stage == 'held' then
    later('ZREM', HELD, ticket)
  end
  add(host and 'queued' or stage, -1)
end

local function enter(ticket, stage, host)
  later('HSET', STAGES, ticket, stage .. (host or ''))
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
  local tickets, opened = tickets_from(4, 4), {}
  local seen = call('SMISMEMBER', SEEN, unpack(tickets))
  for n, ticket in ipairs(tickets) do
    local depth, entry = tonumber(ARGV[4 * n + 1]), ARGV[4 * n + 3]
    local hold = ARGV[4 * n + 2] == '1' or not has_room(limit)
    local opens = seen[n] == 0 and not opened[ticket]
    if opens and hold and counts.held >= max_held then
      add('overflow', 1)
      opens = false
    elseif opens then
      later('SADD', SEEN, ticket)
    else
      if opened[ticket] then flush() end
      local stage = call('HGET', STAGES, ticket)
      if stage == 'claimed' then
        result[#result + 1] = call('HGET', ENTRIES, ticket)
      elseif stage == 'held' and depth < math.floor(call('ZSCORE', HELD, ticket) / DEPTH) then
        leave(ticket, stage)
        opens = true
      end
    end
    if opens then
      opened[ticket] = true
      later('HSET', ENTRIES, ticket, entry)
      enter(ticket, hold and 'held' or 'claimed')
      if hold then later('ZADD', HELD, rank(depth), ticket) else result[#result + 1] = entry end
    end
  end
end

function steps.release()
  local below, released = string.format('(%.0f', (ARGV[2] + 1) * DEPTH), {}
  for n, ticket in ipairs(call('ZRANGEBYSCORE', HELD, 0, below, 'LIMIT', 0, ARGV[4])) do
    if not has_room(tonumber(ARGV[3])) then break end
    leave(ticket, 'held')
    enter(ticket, 'claimed')
    released[n] = ticket
  end
  result = values_of(ENTRIES, released)
end

function steps.enqueue()
  local tickets, moved, partitions = tickets_from(2, 4), {}, {}
  for n, stage in ipairs(values_of(STAGES, tickets)) do
    local ticket, host = tickets[n], ARGV[4 * n]
    if stage == 'claimed' and not moved[ticket] then
      leave(ticket, 'claimed')
      enter(ticket, 'queued', host)
      later('ZADD', QUEUE .. host, rank(ARGV[4 * n - 1]), ticket)
      moved[ticket], partitions[host] = true, ARGV[4 * n + 1]
    end
  end
  for host, partition in pairs(partitions) do later('ZADD', HOSTS, partition, host) end
end

function steps.peek()
  for i = 2, #ARGV, 2 do
    local tickets = call('ZRANGEBYSCORE', QUEUE .. ARGV[i], 0, '+inf', 'LIMIT', 0, ARGV[i + 1])
    result[#result + 1] = values_of(ENTRIES, tickets)
  end
end

-- Its tickets are distinct.
function steps.dequeue()
  local tickets = tickets_from(2, 1)
  for n, stage in ipairs(values_of(STAGES, tickets)) do
    if stage and host_in(stage) then
      leave(tickets[n], stage)
      enter(tickets[n], 'fetched')
    end
  end
end

-- Takes a list of amounts, and the tickets that each goes with.
function steps.close()
  for _, group in ipairs(cjson.decode(ARGV[2])) do
    local own, tickets, closed = group[1], group[2], 0
    for n, stage in ipairs(values_of(STAGES, tickets)) do
      if stage then
        leave(tickets[n], stage)
        later('HDEL', STAGES, tickets[n])
        later('HDEL', ENTRIES, tickets[n])
        closed = closed + 1
      end
    end
    for name, amount in pairs(closed > 0 and own or {}) do add(name, amount * closed) end
  end
end

steps[ARGV[1]]()
flush()
for host in pairs(hosts_left) do
  if call('EXISTS', QUEUE .. host) == 0 then call('ZREM', HOSTS, host) end
end
for name, amount in pairs(amounts) do call('HINCRBY', COUNTERS, name, amount) end
return result
