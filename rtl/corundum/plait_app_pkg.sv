// What passes between the Corundum application block and its adapters.
package plait_app_pkg;
  import plait_wire_pkg::*;

  // Each direction of DMA has a ring of 64 KB, which Corundum's DMA engine sees as two segments.
  localparam int RING_BITS = 16;
  localparam int RING_ROWS = 2 ** RING_BITS / int'(ROW_BYTES);
  localparam int RAM_SEGMENTS = 2;

  // A bit for each segment.
  typedef logic [RAM_SEGMENTS-1:0] segments_t;
  typedef logic [$clog2(RING_ROWS)-1:0] ring_row_t;
  // A row and its lap, so that a full ring differs from an empty one.
  typedef logic [$clog2(RING_ROWS):0] ring_mark_t;

  // A descriptor for Corundum's DMA engine.
  typedef struct packed {
    logic [63:0]          address;
    logic [RING_BITS-1:0] ring_address;
    len_t                 len;
    logic [7:0]           tag;
  } dma_request_t;

  typedef struct packed {
    logic       valid;
    logic [7:0] tag;
    logic [3:0] error;
  } dma_status_t;

  // What an AXI-Lite master drives. An address is an offset in 64 KB, or `outside` them.
  typedef struct packed {
    logic        awvalid;
    logic        awoutside;
    logic [15:0] awaddr;
    logic        wvalid;
    logic [31:0] wdata;
    logic [3:0]  wstrb;
    logic        bready;
    logic        arvalid;
    logic        aroutside;
    logic [15:0] araddr;
    logic        rready;
  } axil_request_t;

  typedef struct packed {
    logic        awready;
    logic        wready;
    logic        bvalid;
    logic [1:0]  bresp;
    logic        arready;
    logic        rvalid;
    logic [31:0] rdata;
    logic [1:0]  rresp;
  } axil_response_t;

  // A beat of the interface tap, without its sidebands.
  typedef struct packed {
    row_t        data;
    logic [63:0] keep;
    logic        last;
  } tap_beat_t;

  // Which frames are the engine's.
  typedef struct packed {
    logic [47:0] mac;
    logic [31:0] ip;
    logic        has_vlan;
    logic [11:0] vlan;
  } station_t;

endpackage
