// Passes doorbells on, and runs one command at a time.
//
// A command goes through steps, each of which ends when the units it concerns have been idle for longer
// than any pipeline is deep. A reset, a flush or a deregistration then holds each direction in turn until
// its DMAs have ended. After reset, the first step clears the tables.
//
// Latency: a doorbell passes in the same cycle; a command takes 33 cycles or more.
module plait_commands
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic         clk_i,
  input  logic         rst_i,

  input  logic         write_i,
  input  logic [15:0]  address_i,
  input  logic [31:0]  data_i,
  input  region_t      region_i,
  output logic         busy_o,

  output wipe_t        wipe_o,
  output region_load_t region_load_o,
  output logic         cq_load_o,
  output logic [15:0]  index_o,
  output logic         cq_doorbell_o,

  output order_t       order_o,
  output logic         sender_order_o,
  output logic         receiver_order_o,
  input  logic         orders_idle_i,

  output logic         hold_transmit_o,
  input  logic         transmit_idle_i,
  output logic         hold_receive_o,
  input  logic         receive_idle_i
);

  localparam int LARGEST_TABLE = QPS > REGIONS ? QPS : REGIONS;

  // Receiving drains first, since it can leave responses to be sent.
  typedef enum logic [2:0] {
    WIPE,
    IDLE,
    START,
    SENDER,
    RECEIVER,
    DRAIN_RECEIVE,
    DRAIN_TRANSMIT
  } step_e;

  step_e      step_q, step_d;
  command_e   command_q, command;
  qp_t        wiped_q;
  logic [3:0] quiet_q;
  logic       idle, settled, known, for_qp, drains, doorbell_valid;

  assign command        = command_e'(data_i[18:16]);
  assign doorbell_valid = write_i && data_i[31:16] < 16'(QPS);
  assign for_qp         = !(command_q inside {CMD_SET_REGION, CMD_SET_CQ});
  assign settled        = idle && quiet_q == '1;
  assign drains = command_q inside {CMD_RESET, CMD_FLUSH}
      || (command_q == CMD_SET_REGION && region_i.rights == '0);

  assign wipe_o           = '{valid: step_q == WIPE, index: wiped_q};
  assign hold_transmit_o  = step_q == DRAIN_TRANSMIT;
  assign hold_receive_o   = step_q == DRAIN_RECEIVE;
  assign cq_load_o        = step_q == START && command_q == CMD_SET_CQ;
  assign cq_doorbell_o    = write_i && address_i == REG_CQ_DOORBELL && data_i[31:16] < 16'(CQS);
  assign sender_order_o   = doorbell_valid && address_i == REG_SEND_DOORBELL || step_q == START && for_qp;
  assign receiver_order_o = doorbell_valid && address_i == REG_RECEIVE_DOORBELL
      || step_q == SENDER && orders_idle_i && quiet_q == '1 && for_qp;

  always_comb begin
    region_load_o.valid  = wipe_o.valid || (step_q == START && command_q == CMD_SET_REGION);
    region_load_o.index  = $clog2(REGIONS)'(wipe_o.valid ? 16'(wiped_q) : index_o);
    // Reset has left the arguments zero, which allows no access.
    region_load_o.region = region_i;

    order_o = '{kind: EVENT_POSTED, qp: qp_t'(busy_o ? index_o : data_i[31:16]), tail: data_i[15:0]};
    if (busy_o) begin
      case (command_q)
        CMD_CONNECT: order_o.kind = EVENT_CONNECT;
        CMD_RESET:   order_o.kind = EVENT_RESET;
        CMD_FLUSH:   order_o.kind = EVENT_FLUSH;
        default:     order_o.kind = EVENT_CAP;
      endcase
    end
  end

  always_comb begin
    case (command)
      CMD_SET_REGION:                                  known = data_i[15:0] < 16'(REGIONS);
      CMD_SET_CQ:                                      known = data_i[15:0] < 16'(CQS);
      CMD_CONNECT, CMD_RESET, CMD_FLUSH, CMD_CAP_SLOT: known = data_i[15:0] < 16'(QPS);
      default:                                         known = 1'b0;
    endcase
  end

  always_comb begin
    case (step_q)
      SENDER, RECEIVER: idle = orders_idle_i;
      DRAIN_TRANSMIT:   idle = transmit_idle_i;
      DRAIN_RECEIVE:    idle = receive_idle_i;
      default:          idle = 1'b0;
    endcase
  end

  always_comb begin
    step_d = step_q;
    case (step_q)
      WIPE:           if (wiped_q == qp_t'(LARGEST_TABLE - 1)) step_d = IDLE;
      IDLE:           if (write_i && address_i == REG_COMMAND && known) step_d = START;
      START:          step_d = SENDER;
      SENDER:         if (settled) step_d = RECEIVER;
      RECEIVER:       if (settled) step_d = drains ? DRAIN_RECEIVE : IDLE;
      DRAIN_RECEIVE:  if (settled) step_d = DRAIN_TRANSMIT;
      default:        if (settled) step_d = IDLE;
    endcase
  end

  always_ff @(posedge clk_i) begin
    step_q  <= step_d;
    busy_o  <= rst_i || step_d != IDLE;
    quiet_q <= idle ? quiet_q + 1'b1 : '0;
    if (wipe_o.valid) wiped_q <= wiped_q + 1'b1;
    if (write_i) {command_q, index_o} <= {command, data_i[15:0]};
    if (rst_i) {step_q, wiped_q} <= {WIPE, qp_t'(0)};
  end

endmodule
