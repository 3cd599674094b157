-- For wrk: posts lines of the given file at random, and counts the replies that hold an error.
local requests, threads = {}, {}
failures = 0

function setup(thread) table.insert(threads, thread) end

function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, body))
  end
  math.randomseed(os.time())
end

function request() return requests[math.random(#requests)] end

function response(status, _, body)
  if status ~= 200 or body:find('"errors":', 1, true) then failures = failures + 1 end
end

function done(summary)
  local errors = summary.errors
  local failed = threads[1]:get("failures") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("%f %d", summary.requests / summary.duration * 1e6, failed))
end
