// The registers that hold values: the NIC's settings, its clock, and the arguments of commands.
//
// Latency: a write shows in the next cycle; reads are combinational.
module plait_registers
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256,
  parameter int SLOTS  = 16
) (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        write_i,
  input  logic [15:0] write_address_i,
  input  logic [31:0] data_i,
  input  logic [15:0] read_address_i,
  output logic [31:0] data_o,

  input  logic        busy_i,
  output nic_t        nic_o,
  output ticks_t      now_o,
  output arguments_t  arguments_o
);

  localparam mtu_t MAX_MTU = 4;

  // In 1/256 ticks.
  logic [31:0] clock_q;
  logic [15:0] step_q;
  region_t     region_q;
  cq_t         cq_q;
  peer_t       peer_q;
  settings_t   settings_q;
  count_t      packets;

  assign now_o       = clock_q[31:8];
  assign arguments_o = '{region_q, cq_q, peer_q, settings_q};
  assign packets     = count_t'(data_i) < count_t'(BITMAP) ? count_t'(data_i) : count_t'(BITMAP);

  always_ff @(posedge clk_i) begin
    clock_q <= clock_q + 32'(step_q);
    if (write_i) begin
      case (write_address_i)
        REG_MAC_LO:          nic_o.address.mac[31:0] <= data_i;
        REG_MAC_HI:          nic_o.address.mac[47:32] <= data_i[15:0];
        REG_IP:              nic_o.address.ip <= data_i;
        REG_DATA_DSCP:       nic_o.data_dscp <= data_i[5:0];
        REG_FEEDBACK_DSCP:   nic_o.feedback_dscp <= data_i[5:0];
        REG_LINE_RATE:       nic_o.tuning.line_rate <= data_i[15:0];
        REG_CLOCK:           clock_q <= {data_i[23:0], 8'b0};
        REG_CLOCK_STEP:      step_q <= data_i[15:0];
        REG_VLAN:            nic_o.vlan <= data_i[16:0];
        REG_CNP_GAP:         nic_o.cnp_gap <= data_i[19:0];
        REG_DCQCN_PERIOD:    nic_o.tuning.period <= data_i[19:0];
        REG_DCQCN_STEP:      nic_o.tuning.step <= data_i[7:0];
        REG_REGION_KEY:      region_q.key <= data_i;
        REG_REGION_ACCESS:   region_q.rights <= data_i[4:0];
        REG_REGION_START_LO: region_q.start[31:0] <= data_i;
        REG_REGION_START_HI: region_q.start[63:32] <= data_i;
        REG_REGION_END_LO:   region_q.limit[31:0] <= data_i;
        REG_REGION_END_HI:   region_q.limit[63:32] <= data_i;
        REG_REGION_SHIFT_LO: region_q.shift[31:0] <= data_i;
        REG_REGION_SHIFT_HI: region_q.shift[63:32] <= data_i;
        REG_CQ_BASE_LO:      cq_q.base[31:0] <= data_i;
        REG_CQ_BASE_HI:      cq_q.base[63:32] <= data_i;
        REG_CQ_LOG_SIZE:     cq_q.log_size <= data_i[4:0];
        REG_CQ_GUARDED:      cq_q.guarded <= data_i[0];
        REG_CAP_SLOT:        settings_q.cap_slot <= data_i[3:0];
        REG_CAP_GAP:         settings_q.cap_gap <= data_i[15:0];
        REG_QP_PEER_MAC_LO:  peer_q.address.mac[31:0] <= data_i;
        REG_QP_PEER_MAC_HI:  peer_q.address.mac[47:32] <= data_i[15:0];
        REG_QP_PEER_IP:      peer_q.address.ip <= data_i;
        REG_QP_PEER_QP:      peer_q.qp <= data_i[23:0];
        REG_QP_PEER_EPOCH:   peer_q.epoch <= data_i[7:0];
        REG_QP_EPOCH:        settings_q.epoch <= data_i[7:0];
        REG_QP_SEND_PSN:     settings_q.send_psn <= data_i[23:0];
        REG_QP_RECEIVE_PSN:  settings_q.receive_psn <= data_i[23:0];
        REG_QP_SQ_BASE_LO:   settings_q.send_ring.base[31:0] <= data_i;
        REG_QP_SQ_BASE_HI:   settings_q.send_ring.base[63:32] <= data_i;
        REG_QP_SQ_LOG_SIZE:  settings_q.send_ring.log_size <= data_i[3:0];
        REG_QP_RQ_BASE_LO:   settings_q.receive_ring.base[31:0] <= data_i;
        REG_QP_RQ_BASE_HI:   settings_q.receive_ring.base[63:32] <= data_i;
        REG_QP_RQ_LOG_SIZE:  settings_q.receive_ring.log_size <= data_i[3:0];
        REG_QP_SEND_CQ:      settings_q.send_cq <= data_i[15:0];
        REG_QP_RECEIVE_CQ:   settings_q.receive_cq <= data_i[15:0];
        REG_QP_MTU:          settings_q.mtu <= data_i[2] ? MAX_MTU : data_i[2:0];
        REG_QP_BITMAP:       settings_q.bitmap <= packets;
        REG_QP_SPAN:         settings_q.span <= packets;
        REG_QP_BASE_RTT:     settings_q.base_rtt <= data_i[17:0];
        REG_QP_PACKET_TIME:  settings_q.packet_time <= data_i[11:0];
        REG_QP_WINDOW:       settings_q.window <= data_i[9:0];
        REG_QP_TIMEOUT:      settings_q.timeout <= data_i[29:0];
        REG_QP_RETRY_LIMIT:  settings_q.retry_limit <= data_i[2:0];
        REG_QP_RNR_DELAY:    settings_q.rnr_delay <= data_i[19:0];
        REG_QP_RNR_LIMIT:    settings_q.rnr_limit <= data_i[2:0];
        REG_QP_SEED:         {settings_q.seed, peer_q.port} <= {2{data_i[13:0]}};
        REG_QP_DOMAIN:       settings_q.domain <= data_i[15:0];
        REG_QP_MODE:         settings_q.rc <= data_i[0];
        REG_QP_ACCESS:       settings_q.accepts <= data_i[4:0];
        REG_QP_READ_LIMIT:   settings_q.read_limit <= data_i[7:0];
        REG_QP_RNR_CODE:     settings_q.rnr_code <= data_i[4:0];
        REG_REGION_DOMAIN:   region_q.domain <= data_i[15:0];
        REG_REGION_PAGED:    region_q.paged <= data_i[0];
        REG_QP_OWN_LISTS:    settings_q.own_lists <= data_i[0];
        default:             ;
      endcase
    end
    if (rst_i) begin
      nic_o <= '{
        address: '0, data_dscp: 6'd26, feedback_dscp: 6'd48, vlan: '0, cnp_gap: 20'd12500,
        tuning: '{line_rate: 16'd12800, period: 20'd13750, step: 8'd5}
      };
      step_q <= 16'd256;
      {clock_q, region_q, cq_q, peer_q, settings_q} <= '0;
      {settings_q.accepts.remote_write, settings_q.read_limit} <= {1'b1, 8'(ATOMIC_RESULTS)};
    end
  end

  always_comb begin
    case (read_address_i)
      REG_ID:            data_o = ENGINE_ID;
      REG_VERSION:       data_o = INTERFACE_VERSION;
      REG_QPS:           data_o = QPS;
      REG_BITMAP:        data_o = BITMAP;
      REG_SLOTS:         data_o = SLOTS;
      REG_REGIONS:       data_o = REGIONS;
      REG_CQS:           data_o = CQS;
      REG_BUSY:          data_o = 32'(busy_i);
      REG_MAC_LO:        data_o = nic_o.address.mac[31:0];
      REG_MAC_HI:        data_o = 32'(nic_o.address.mac[47:32]);
      REG_IP:            data_o = nic_o.address.ip;
      REG_DATA_DSCP:     data_o = 32'(nic_o.data_dscp);
      REG_FEEDBACK_DSCP: data_o = 32'(nic_o.feedback_dscp);
      REG_LINE_RATE:     data_o = 32'(nic_o.tuning.line_rate);
      REG_CLOCK:         data_o = 32'(now_o);
      REG_CLOCK_STEP:    data_o = 32'(step_q);
      REG_VLAN:          data_o = 32'(nic_o.vlan);
      REG_CNP_GAP:       data_o = 32'(nic_o.cnp_gap);
      REG_DCQCN_PERIOD:  data_o = 32'(nic_o.tuning.period);
      REG_DCQCN_STEP:    data_o = 32'(nic_o.tuning.step);
      REG_SEGMENTS:      data_o = SEGMENTS;
      default:           data_o = '0;
    endcase
  end

endmodule
