-- A Wireshark dissector for plait's multipath packets, which docs/protocol.md describes.
--
-- Load it with `-X lua_script:plait.lua`, or copy it to the plugins folder.
--
-- It runs after Wireshark's own dissectors, and leaves UDP port 4791 with them. Taking the port and passing
-- standard RoCEv2 on is not safe: a snapped frame throws past Lua, which then overflows its stack.

local ROCE_PORT = 4791
local UDP_HEADER = 8
local ICRC = 4
local OFFSET_UNIT = 256
local PSNS = 0x1000000

-- Layouts list { field, offset from the start of the BTH, bytes }.
local COMMON = {
  { "opcode", 0, 1 },
  { "pad", 1, 1 },
  { "partition", 2, 2 },
  { "qp", 5, 3 },
  { "ack_request", 8, 1 },
  { "psn", 9, 3 },
  { "epoch", 12, 1 },
  { "resend", 13, 1 },
  { "slot", 13, 1 },
  { "sent", 14, 3 },
  { "held", 17, 2 },
  { "link", 19, 2 },
}
local MESSAGE = { { "offset", 21, 3 }, { "address", 24, 8 }, { "key", 32, 4 }, { "length", 36, 4 } }
local SEND = { { "offset", 21, 3 }, { "entry", 34, 2 }, { "length", 36, 4 } }
local IMMEDIATE = { { "immediate", 40, 4 } }
local ENTRY = { { "entry", 46, 2 } }
local OPERANDS = { { "operand", 40, 8 }, { "compare", 48, 8 } }
local ORIGINAL = { { "original", 24, 8 } }
local FEEDBACK = {
  { "cumulative", 21, 3 },
  { "received", 24, 8 },
  { "lag", 32, 2 },
  { "status", 34, 1 },
  { "marked", 35, 1 },
  { "duplicate", 35, 1 },
  { "overflow", 35, 1 },
  { "size", 35, 1 },
}

-- `header` counts the bytes from the start of the BTH to the payload.
local PACKETS = {
  [0xe0] = { name = "Write", header = 40, payload = true, layouts = { MESSAGE } },
  [0xe1] = { name = "WriteImmediate", header = 48, payload = true, layouts = { MESSAGE, IMMEDIATE, ENTRY } },
  [0xe2] = { name = "Send", header = 40, payload = true, layouts = { SEND } },
  [0xe3] = { name = "SendImmediate", header = 48, payload = true, layouts = { SEND, IMMEDIATE } },
  [0xe4] = { name = "Read", header = 40, layouts = { MESSAGE } },
  [0xe5] = { name = "CompareSwap", header = 56, layouts = { MESSAGE, OPERANDS } },
  [0xe6] = { name = "FetchAdd", header = 56, layouts = { MESSAGE, OPERANDS } },
  [0xe7] = { name = "ReadResponse", header = 40, payload = true, layouts = {} },
  [0xe8] = { name = "AtomicResponse", header = 40, layouts = { ORIGINAL } },
  [0xfc] = { name = "PullProbe", header = 40, layouts = {} },
  [0xfd] = { name = "ProbeResponse", header = 40, layouts = {} },
  [0xfe] = { name = "Probe", header = 40, layouts = {} },
  [0xff] = { name = "Feedback", header = 40, layouts = { FEEDBACK } },
}

local OPCODES = {}
for opcode, packet in pairs(PACKETS) do
  OPCODES[opcode] = packet.name
end
local STATUSES = {
  [0] = "OK",
  [1] = "Receiver not ready",
  [2] = "Remote access error",
  [3] = "Remote length error",
  [4] = "Remote DMA error",
}
local SIZES = { [0] = "Full", [1] = "Half or more", [2] = "Shorter", [3] = "Probe" }

local fields = {
  opcode = ProtoField.uint8("plait.opcode", "Opcode", base.HEX, OPCODES),
  pad = ProtoField.uint8("plait.pad", "Pad count", base.DEC, nil, 0x30),
  partition = ProtoField.uint16("plait.partition", "Partition key", base.HEX),
  qp = ProtoField.uint24("plait.qp", "Destination QP", base.DEC),
  ack_request = ProtoField.bool("plait.ack_request", "Asks for an answer", 8, nil, 0x80),
  psn = ProtoField.uint24("plait.psn", "PSN", base.DEC),
  epoch = ProtoField.uint8("plait.epoch", "Epoch", base.DEC),
  resend = ProtoField.bool("plait.resend", "Resend", 8, nil, 0x80),
  slot = ProtoField.uint8("plait.slot", "Path slot", base.DEC, nil, 0x0f),
  sent = ProtoField.uint24("plait.sent", "Sent at tick", base.DEC),
  held = ProtoField.uint16("plait.held", "Ticks held in NICs", base.DEC),
  link = ProtoField.uint24("plait.link", "Back-link PSN", base.DEC),
  offset = ProtoField.uint32("plait.offset", "Offset in the message", base.DEC),
  address = ProtoField.uint64("plait.address", "Address", base.HEX),
  key = ProtoField.uint32("plait.key", "Key", base.HEX),
  length = ProtoField.uint32("plait.length", "Length of the message", base.DEC),
  immediate = ProtoField.uint32("plait.immediate", "Immediate", base.HEX),
  entry = ProtoField.uint16("plait.entry", "Receive entry", base.DEC),
  operand = ProtoField.uint64("plait.operand", "Value to add or swap in", base.HEX),
  compare = ProtoField.uint64("plait.compare", "Value expected", base.HEX),
  original = ProtoField.uint64("plait.original", "Value found", base.HEX),
  cumulative = ProtoField.uint24("plait.cumulative", "Cumulative PSN", base.DEC),
  received = ProtoField.uint64("plait.received", "Received bitmap", base.HEX),
  lag = ProtoField.uint16("plait.lag", "Lag", base.DEC),
  status = ProtoField.uint8("plait.status", "Status", base.DEC, STATUSES),
  marked = ProtoField.bool("plait.marked", "Was marked", 8, nil, 0x80),
  duplicate = ProtoField.bool("plait.duplicate", "Was a duplicate", 8, nil, 0x40),
  overflow = ProtoField.bool("plait.overflow", "Was dropped", 8, nil, 0x20),
  size = ProtoField.uint8("plait.size", "Size class", base.DEC, SIZES, 0x03),
  payload_length = ProtoField.uint16("plait.payload_length", "Payload length", base.DEC),
  payload = ProtoField.bytes("plait.payload", "Payload"),
  icrc = ProtoField.uint32("plait.icrc", "ICRC", base.HEX),
}
local group, severity = expert.group, expert.severity
local trimmed = ProtoExpert.new("plait.trimmed", "Trimmed by a switch", group.SEQUENCE, severity.NOTE)
local malformed = ProtoExpert.new("plait.malformed", "Wrong length", group.MALFORMED, severity.ERROR)

local plait = Proto("plait", "plait multipath RDMA")
plait.fields = fields
plait.experts = { trimmed, malformed }

-- Returns a function that finds a field of another protocol. In a tunnel, it finds the innermost.
local function innermost(name)
  local extract = Field.new(name)
  return function()
    local found = { extract() }
    return found[#found]
  end
end

local ip_length, ip_header = innermost("ip.len"), innermost("ip.hdr_len")
local udp_port, udp_length = innermost("udp.dstport"), innermost("udp.length")
local udp_payload, icmp = innermost("udp.payload"), innermost("icmp")

-- The fields that are shown in other terms than they travel in. `nil` leaves one out.
local CONVERSIONS = {
  offset = function(range)
    return range:uint() * OFFSET_UNIT
  end,
  link = function(range, tvb)
    local is_valid = tvb(13, 1):bitfield(1, 1) == 1
    return is_valid and (tvb(9, 3):uint() - range:int()) % PSNS or nil
  end,
}

-- What the Info column says of a field, if anything.
local function flag(bit, word)
  return function(range)
    return range:bitfield(bit, 1) == 1 and word or nil
  end
end

local function number(name)
  return function(range, value)
    return string.format("%s=%.0f", name, value or range:uint())
  end
end

local SUMMARIES = {
  qp = number("qp"),
  psn = number("psn"),
  slot = function(range)
    return "slot=" .. range:bitfield(4, 4)
  end,
  offset = number("offset"),
  length = number("length"),
  cumulative = number("cumulative"),
  resend = flag(0, "resend"),
  marked = flag(0, "marked"),
  duplicate = flag(1, "duplicate"),
  overflow = flag(2, "overflow"),
  status = function(range)
    return range:uint() ~= 0 and "[" .. (STATUSES[range:uint()] or "Unknown status") .. "]" or nil
  end,
}

-- Adds those fields of a layout that were captured.
local function add_layout(layout, tvb, tree, words)
  for _, place in ipairs(layout) do
    local name, at, bytes = place[1], place[2], place[3]
    if at + bytes <= tvb:len() then
      local range, convert = tvb(at, bytes), CONVERSIONS[name]
      local value = convert and convert(range, tvb)
      if value then
        tree:add(fields[name], range, value)
      elseif not convert then
        tree:add(fields[name], range)
      end
      words[#words + 1] = SUMMARIES[name] and SUMMARIES[name](range, value)
    end
  end
end

local function add_payload(packet, length, tvb, tree, words)
  local pad = tvb:len() > 1 and tvb(1, 1):bitfield(2, 2) or 0
  local bytes = length - packet.header - pad - ICRC
  if bytes < 0 or length % 4 ~= 0 or (bytes > 0 and not packet.payload) then
    tree:add_proto_expert_info(malformed)
    words[#words + 1] = "[Malformed]"
    return
  end
  if packet.payload then
    tree:add(fields.payload_length, bytes):set_generated()
    words[#words + 1] = "bytes=" .. bytes
  end
  local captured = math.min(bytes, tvb:len() - packet.header)
  if captured > 0 then
    tree:add(fields.payload, tvb(packet.header, captured))
  end
  if tvb:len() >= length then
    tree:add_le(fields.icrc, tvb(length - ICRC, ICRC))
  end
end

function plait.dissector(_, pinfo, root)
  local datagram = udp_payload()
  if not datagram or datagram.len == 0 or udp_port().value ~= ROCE_PORT or not ip_length() or icmp() then
    return
  end
  local tvb = datagram.range:tvb()
  local packet = PACKETS[tvb(0, 1):uint()]
  if not packet then
    return
  end

  local tree, words = root:add(plait, tvb()), { packet.name }
  add_layout(COMMON, tvb, tree, words)
  for _, layout in ipairs(packet.layouts) do
    add_layout(layout, tvb, tree, words)
  end

  add_payload(packet, udp_length().value - UDP_HEADER, tvb, tree, words)
  -- Trimming leaves the UDP length as it was.
  if udp_length().value > ip_length().value - ip_header().value then
    tree:add_proto_expert_info(trimmed)
    words[#words + 1] = "[Trimmed]"
  end

  tree:append_text(", " .. packet.name)
  pinfo.cols.protocol = "plait"
  pinfo.cols.info = table.concat(words, " ")
end

register_postdissector(plait)
