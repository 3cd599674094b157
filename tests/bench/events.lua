-- For wrk: goes round the given file's pairs of a START and a COMPLETE, with a new run and time each.
local events, threads, sent, began = {}, {}, 0, os.time()
failures = 0

function setup(thread) table.insert(threads, thread) end

function init(arguments)
  for line in io.lines(arguments[1]) do table.insert(events, { line:match("(.*)@time(.*)@run(.*)") }) end
end

-- A run completes this many runs after it starts, so that its two events share no commit.
local OVERLAP = 20

function request()
  local is_end = sent % 2
  local run = math.floor(sent / 2) + OVERLAP * (1 - is_end)
  local event = events[(2 * run + is_end) % #events + 1]
  local time = os.date("!%Y-%m-%dT%H:%M:%S", began) .. string.format(".%06dZ", sent)
  local id = string.format("%08x-0000-7000-8000-%012x", began, run)
  sent = sent + 1
  local body = event[1] .. time .. event[2] .. id .. event[3]
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body)
end

function response(status)
  if status >= 300 then failures = failures + 1 end
end

function done(summary)
  local errors = summary.errors
  local failed = threads[1]:get("failures") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("%f %d %d", summary.requests / summary.duration * 1e6, failed, summary.requests))
end
