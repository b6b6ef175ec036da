// Both DMA adapters of the Corundum application block, under the block's names for their ports.
module app_dma_top
  import plait_engine_pkg::*;
  import plait_app_pkg::*;
#(
  parameter  int SEGMENT_BITS = 512,
  parameter  int RAM_BITS     = 17,
  localparam int ADDRESS_BITS = RAM_BITS - $clog2(SEGMENT_BITS / 4)
) (
  input  logic                      clk,
  input  logic                      rst,

  input  logic                      read_valid, write_valid, write_data_valid, write_data_last,
  output logic                      read_ready, write_ready, write_data_ready,
  input  logic [63:0]               read_address, write_address,
  input  logic [12:0]               read_len, write_len,
  input  logic [7:0]                read_tag, write_tag,
  input  logic [511:0]              write_data_row,
  output logic                      read_data_valid, read_data_last, read_data_error,
  output logic [511:0]              read_data_row,
  output logic [7:0]                read_data_tag, write_status_tag,
  output logic                      write_status_valid, write_status_error,

  output logic [63:0]               m_axis_data_dma_read_desc_dma_addr, m_axis_data_dma_write_desc_dma_addr,
  output logic [RAM_BITS-1:0]       m_axis_data_dma_read_desc_ram_addr, m_axis_data_dma_write_desc_ram_addr,
  output logic [12:0]               m_axis_data_dma_read_desc_len, m_axis_data_dma_write_desc_len,
  output logic [7:0]                m_axis_data_dma_read_desc_tag, m_axis_data_dma_write_desc_tag,
  output logic                      m_axis_data_dma_read_desc_valid, m_axis_data_dma_write_desc_valid,
  input  logic                      m_axis_data_dma_read_desc_ready, m_axis_data_dma_write_desc_ready,
  input  logic [7:0]                s_axis_data_dma_read_desc_status_tag,
  input  logic [3:0]                s_axis_data_dma_read_desc_status_error,
  input  logic                      s_axis_data_dma_read_desc_status_valid,
  input  logic [7:0]                s_axis_data_dma_write_desc_status_tag,
  input  logic [3:0]                s_axis_data_dma_write_desc_status_error,
  input  logic                      s_axis_data_dma_write_desc_status_valid,

  input  segments_t                 data_dma_ram_wr_cmd_valid, data_dma_ram_rd_cmd_valid,
  input  logic [2*ADDRESS_BITS-1:0] data_dma_ram_wr_cmd_addr, data_dma_ram_rd_cmd_addr,
  input  logic [SEGMENT_BITS/4-1:0] data_dma_ram_wr_cmd_be,
  input  logic [2*SEGMENT_BITS-1:0] data_dma_ram_wr_cmd_data,
  output segments_t                 data_dma_ram_wr_cmd_ready, data_dma_ram_rd_cmd_ready,
  output segments_t                 data_dma_ram_wr_done,
  output segments_t                 data_dma_ram_rd_resp_valid,
  input  segments_t                 data_dma_ram_rd_resp_ready,
  output logic [2*SEGMENT_BITS-1:0] data_dma_ram_rd_resp_data
);

  dma_request_t read, write;

  assign {m_axis_data_dma_read_desc_dma_addr, m_axis_data_dma_read_desc_ram_addr} =
      {read.address, RAM_BITS'(read.ring_address)};
  assign {m_axis_data_dma_write_desc_dma_addr, m_axis_data_dma_write_desc_ram_addr} =
      {write.address, RAM_BITS'(write.ring_address)};
  assign {m_axis_data_dma_read_desc_len, m_axis_data_dma_read_desc_tag}   = {read.len, read.tag};
  assign {m_axis_data_dma_write_desc_len, m_axis_data_dma_write_desc_tag} = {write.len, write.tag};

  assign data_dma_ram_wr_cmd_ready = '1;

  plait_app_reader #(.SEGMENT_BITS(SEGMENT_BITS), .ADDRESS_BITS(ADDRESS_BITS)) u_reader (
    .clk_i(clk), .rst_i(rst),
    .valid_i(read_valid), .ready_o(read_ready), .read_i({read_address, read_len, read_tag}),
    .beat_o({read_data_valid, read_data_row, read_data_tag, read_data_last, read_data_error}),
    .request_valid_o(m_axis_data_dma_read_desc_valid), .request_ready_i(m_axis_data_dma_read_desc_ready),
    .request_o(read),
    .status_i({
      s_axis_data_dma_read_desc_status_valid, s_axis_data_dma_read_desc_status_tag,
      s_axis_data_dma_read_desc_status_error
    }),
    .ram_valid_i(data_dma_ram_wr_cmd_valid), .ram_address_i(data_dma_ram_wr_cmd_addr),
    .ram_enables_i(data_dma_ram_wr_cmd_be), .ram_data_i(data_dma_ram_wr_cmd_data),
    .ram_done_o(data_dma_ram_wr_done)
  );

  plait_app_writer #(.SEGMENT_BITS(SEGMENT_BITS), .ADDRESS_BITS(ADDRESS_BITS)) u_writer (
    .clk_i(clk), .rst_i(rst),
    .valid_i(write_valid), .ready_o(write_ready), .write_i({write_address, write_len, write_tag}),
    .beat_valid_i(write_data_valid), .beat_ready_o(write_data_ready),
    .beat_i({write_data_row, write_data_last}),
    .status_o({write_status_valid, write_status_tag, write_status_error}),
    .request_valid_o(m_axis_data_dma_write_desc_valid), .request_ready_i(m_axis_data_dma_write_desc_ready),
    .request_o(write),
    .status_i({
      s_axis_data_dma_write_desc_status_valid, s_axis_data_dma_write_desc_status_tag,
      s_axis_data_dma_write_desc_status_error
    }),
    .ram_valid_i(data_dma_ram_rd_cmd_valid), .ram_ready_o(data_dma_ram_rd_cmd_ready),
    .ram_address_i(data_dma_ram_rd_cmd_addr), .ram_data_valid_o(data_dma_ram_rd_resp_valid),
    .ram_data_ready_i(data_dma_ram_rd_resp_ready), .ram_data_o(data_dma_ram_rd_resp_data)
  );

endmodule
