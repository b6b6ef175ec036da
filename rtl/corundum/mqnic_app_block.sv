// plait as the application block of a Corundum NIC. docs/corundum.md says how to build one.
//
// The header is the one that Corundum's core expects, and its defaults are those of an Alveo U50. The engine
// gets the application BAR, the data channel of DMA and the tap of interface 0, each through an adapter whose
// outputs come from registers. Every other tap is a wire.

// Corundum's core sets no parameter that it does not know, so macros can choose the engine's sizes.
`ifndef PLAIT_QPS
`define PLAIT_QPS 1024
`endif
`ifndef PLAIT_BITMAP
`define PLAIT_BITMAP 256
`endif
`ifndef PLAIT_SLOTS
`define PLAIT_SLOTS 16
`endif

/* verilator lint_off UNUSEDPARAM */
/* verilator lint_off UNUSEDSIGNAL */
module mqnic_app_block
  import plait_engine_pkg::*;
  import plait_app_pkg::*;
#(
  // The engine
  parameter int QPS = `PLAIT_QPS,
  parameter int BITMAP = `PLAIT_BITMAP,
  parameter int SLOTS = `PLAIT_SLOTS,

  // Structure and clocks
  parameter int IF_COUNT = 1,
  parameter int PORTS_PER_IF = 1,
  parameter int SCHED_PER_IF = PORTS_PER_IF,
  parameter int PORT_COUNT = IF_COUNT * PORTS_PER_IF,
  parameter int CLK_PERIOD_NS_NUM = 4,
  parameter int CLK_PERIOD_NS_DENOM = 1,
  parameter int PTP_CLK_PERIOD_NS_NUM = 1024,
  parameter int PTP_CLK_PERIOD_NS_DENOM = 165,
  parameter int PTP_TS_WIDTH = 96,
  parameter int PTP_PORT_CDC_PIPELINE = 1,
  parameter int PTP_PEROUT_ENABLE = 0,
  parameter int PTP_PEROUT_COUNT = 1,
  parameter int PTP_TS_ENABLE = 1,
  parameter int TX_TAG_WIDTH = 16,
  parameter int MAX_TX_SIZE = 9214,
  parameter int MAX_RX_SIZE = 9214,

  // Memories on the board, which are not used
  parameter int DDR_CH = 1,
  parameter int DDR_ENABLE = 0,
  parameter int DDR_GROUP_SIZE = 1,
  parameter int AXI_DDR_DATA_WIDTH = 256,
  parameter int AXI_DDR_ADDR_WIDTH = 32,
  parameter int AXI_DDR_STRB_WIDTH = AXI_DDR_DATA_WIDTH / 8,
  parameter int AXI_DDR_ID_WIDTH = 8,
  parameter int AXI_DDR_AWUSER_ENABLE = 0,
  parameter int AXI_DDR_AWUSER_WIDTH = 1,
  parameter int AXI_DDR_WUSER_ENABLE = 0,
  parameter int AXI_DDR_WUSER_WIDTH = 1,
  parameter int AXI_DDR_BUSER_ENABLE = 0,
  parameter int AXI_DDR_BUSER_WIDTH = 1,
  parameter int AXI_DDR_ARUSER_ENABLE = 0,
  parameter int AXI_DDR_ARUSER_WIDTH = 1,
  parameter int AXI_DDR_RUSER_ENABLE = 0,
  parameter int AXI_DDR_RUSER_WIDTH = 1,
  parameter int AXI_DDR_MAX_BURST_LEN = 256,
  parameter int AXI_DDR_NARROW_BURST = 0,
  parameter int AXI_DDR_FIXED_BURST = 0,
  parameter int AXI_DDR_WRAP_BURST = 0,
  parameter int HBM_CH = 1,
  parameter int HBM_ENABLE = 0,
  parameter int HBM_GROUP_SIZE = 1,
  parameter int AXI_HBM_DATA_WIDTH = 256,
  parameter int AXI_HBM_ADDR_WIDTH = 32,
  parameter int AXI_HBM_STRB_WIDTH = AXI_HBM_DATA_WIDTH / 8,
  parameter int AXI_HBM_ID_WIDTH = 8,
  parameter int AXI_HBM_AWUSER_ENABLE = 0,
  parameter int AXI_HBM_AWUSER_WIDTH = 1,
  parameter int AXI_HBM_WUSER_ENABLE = 0,
  parameter int AXI_HBM_WUSER_WIDTH = 1,
  parameter int AXI_HBM_BUSER_ENABLE = 0,
  parameter int AXI_HBM_BUSER_WIDTH = 1,
  parameter int AXI_HBM_ARUSER_ENABLE = 0,
  parameter int AXI_HBM_ARUSER_WIDTH = 1,
  parameter int AXI_HBM_RUSER_ENABLE = 0,
  parameter int AXI_HBM_RUSER_WIDTH = 1,
  parameter int AXI_HBM_MAX_BURST_LEN = 256,
  parameter int AXI_HBM_NARROW_BURST = 0,
  parameter int AXI_HBM_FIXED_BURST = 0,
  parameter int AXI_HBM_WRAP_BURST = 0,

  // The application
  parameter logic [31:0] APP_ID = 32'h706c_6169,
  parameter int APP_CTRL_ENABLE = 1,
  parameter int APP_DMA_ENABLE = 1,
  parameter int APP_AXIS_DIRECT_ENABLE = 1,
  parameter int APP_AXIS_SYNC_ENABLE = 1,
  parameter int APP_AXIS_IF_ENABLE = 1,
  parameter int APP_STAT_ENABLE = 1,
  parameter int APP_GPIO_IN_WIDTH = 32,
  parameter int APP_GPIO_OUT_WIDTH = 32,

  // DMA
  parameter int DMA_ADDR_WIDTH = 64,
  parameter int DMA_IMM_ENABLE = 0,
  parameter int DMA_IMM_WIDTH = 32,
  parameter int DMA_LEN_WIDTH = 16,
  parameter int DMA_TAG_WIDTH = 14,
  parameter int RAM_SEL_WIDTH = 1,
  parameter int RAM_ADDR_WIDTH = 17,
  parameter int RAM_SEG_COUNT = 2,
  parameter int RAM_SEG_DATA_WIDTH = 512 * 2 / RAM_SEG_COUNT,
  parameter int RAM_SEG_BE_WIDTH = RAM_SEG_DATA_WIDTH / 8,
  parameter int RAM_SEG_ADDR_WIDTH = RAM_ADDR_WIDTH - $clog2(RAM_SEG_COUNT * RAM_SEG_BE_WIDTH),
  parameter int RAM_PIPELINE = 2,

  // AXI-Lite
  parameter int AXIL_APP_CTRL_DATA_WIDTH = 32,
  parameter int AXIL_APP_CTRL_ADDR_WIDTH = 24,
  parameter int AXIL_APP_CTRL_STRB_WIDTH = AXIL_APP_CTRL_DATA_WIDTH / 8,
  parameter int AXIL_CTRL_DATA_WIDTH = 32,
  parameter int AXIL_CTRL_ADDR_WIDTH = 24,
  parameter int AXIL_CTRL_STRB_WIDTH = AXIL_CTRL_DATA_WIDTH / 8,

  // Ethernet taps
  parameter int AXIS_DATA_WIDTH = 512,
  parameter int AXIS_KEEP_WIDTH = AXIS_DATA_WIDTH / 8,
  parameter int AXIS_TX_USER_WIDTH = TX_TAG_WIDTH + 1,
  parameter int AXIS_RX_USER_WIDTH = (PTP_TS_ENABLE != 0 ? PTP_TS_WIDTH : 0) + 1,
  parameter int AXIS_RX_USE_READY = 0,
  parameter int AXIS_SYNC_DATA_WIDTH = AXIS_DATA_WIDTH,
  parameter int AXIS_SYNC_KEEP_WIDTH = AXIS_SYNC_DATA_WIDTH / 8,
  parameter int AXIS_SYNC_TX_USER_WIDTH = AXIS_TX_USER_WIDTH,
  parameter int AXIS_SYNC_RX_USER_WIDTH = AXIS_RX_USER_WIDTH,
  parameter int AXIS_IF_DATA_WIDTH = AXIS_SYNC_DATA_WIDTH * 2 ** $clog2(PORTS_PER_IF),
  parameter int AXIS_IF_KEEP_WIDTH = AXIS_IF_DATA_WIDTH / 8,
  parameter int AXIS_IF_TX_ID_WIDTH = 13,
  parameter int AXIS_IF_RX_ID_WIDTH = PORTS_PER_IF > 1 ? $clog2(PORTS_PER_IF) : 1,
  parameter int AXIS_IF_TX_DEST_WIDTH = $clog2(PORTS_PER_IF) + 4,
  parameter int AXIS_IF_RX_DEST_WIDTH = 9,
  parameter int AXIS_IF_TX_USER_WIDTH = AXIS_SYNC_TX_USER_WIDTH,
  parameter int AXIS_IF_RX_USER_WIDTH = AXIS_SYNC_RX_USER_WIDTH,

  // Statistics
  parameter int STAT_ENABLE = 1,
  parameter int STAT_INC_WIDTH = 24,
  parameter int STAT_ID_WIDTH = 12
) (
  input  logic clk,
  input  logic rst,

  // The application BAR
  input  logic [AXIL_APP_CTRL_ADDR_WIDTH-1:0] s_axil_app_ctrl_awaddr,
  input  logic [2:0]                          s_axil_app_ctrl_awprot,
  input  logic                                s_axil_app_ctrl_awvalid,
  output logic                                s_axil_app_ctrl_awready,
  input  logic [AXIL_APP_CTRL_DATA_WIDTH-1:0] s_axil_app_ctrl_wdata,
  input  logic [AXIL_APP_CTRL_STRB_WIDTH-1:0] s_axil_app_ctrl_wstrb,
  input  logic                                s_axil_app_ctrl_wvalid,
  output logic                                s_axil_app_ctrl_wready,
  output logic [1:0]                          s_axil_app_ctrl_bresp,
  output logic                                s_axil_app_ctrl_bvalid,
  input  logic                                s_axil_app_ctrl_bready,
  input  logic [AXIL_APP_CTRL_ADDR_WIDTH-1:0] s_axil_app_ctrl_araddr,
  input  logic [2:0]                          s_axil_app_ctrl_arprot,
  input  logic                                s_axil_app_ctrl_arvalid,
  output logic                                s_axil_app_ctrl_arready,
  output logic [AXIL_APP_CTRL_DATA_WIDTH-1:0] s_axil_app_ctrl_rdata,
  output logic [1:0]                          s_axil_app_ctrl_rresp,
  output logic                                s_axil_app_ctrl_rvalid,
  input  logic                                s_axil_app_ctrl_rready,

  // The NIC's own registers: not used
  output logic [AXIL_CTRL_ADDR_WIDTH-1:0] m_axil_ctrl_awaddr,
  output logic [2:0]                      m_axil_ctrl_awprot,
  output logic                            m_axil_ctrl_awvalid,
  input  logic                            m_axil_ctrl_awready,
  output logic [AXIL_CTRL_DATA_WIDTH-1:0] m_axil_ctrl_wdata,
  output logic [AXIL_CTRL_STRB_WIDTH-1:0] m_axil_ctrl_wstrb,
  output logic                            m_axil_ctrl_wvalid,
  input  logic                            m_axil_ctrl_wready,
  input  logic [1:0]                      m_axil_ctrl_bresp,
  input  logic                            m_axil_ctrl_bvalid,
  output logic                            m_axil_ctrl_bready,
  output logic [AXIL_CTRL_ADDR_WIDTH-1:0] m_axil_ctrl_araddr,
  output logic [2:0]                      m_axil_ctrl_arprot,
  output logic                            m_axil_ctrl_arvalid,
  input  logic                            m_axil_ctrl_arready,
  input  logic [AXIL_CTRL_DATA_WIDTH-1:0] m_axil_ctrl_rdata,
  input  logic [1:0]                      m_axil_ctrl_rresp,
  input  logic                            m_axil_ctrl_rvalid,
  output logic                            m_axil_ctrl_rready,

  // Descriptors of the control channel: not used
  output logic [DMA_ADDR_WIDTH-1:0] m_axis_ctrl_dma_read_desc_dma_addr,
  output logic [RAM_SEL_WIDTH-1:0]  m_axis_ctrl_dma_read_desc_ram_sel,
  output logic [RAM_ADDR_WIDTH-1:0] m_axis_ctrl_dma_read_desc_ram_addr,
  output logic [DMA_LEN_WIDTH-1:0]  m_axis_ctrl_dma_read_desc_len,
  output logic [DMA_TAG_WIDTH-1:0]  m_axis_ctrl_dma_read_desc_tag,
  output logic                      m_axis_ctrl_dma_read_desc_valid,
  input  logic                      m_axis_ctrl_dma_read_desc_ready,
  input  logic [DMA_TAG_WIDTH-1:0]  s_axis_ctrl_dma_read_desc_status_tag,
  input  logic [3:0]                s_axis_ctrl_dma_read_desc_status_error,
  input  logic                      s_axis_ctrl_dma_read_desc_status_valid,
  output logic [DMA_ADDR_WIDTH-1:0] m_axis_ctrl_dma_write_desc_dma_addr,
  output logic [RAM_SEL_WIDTH-1:0]  m_axis_ctrl_dma_write_desc_ram_sel,
  output logic [RAM_ADDR_WIDTH-1:0] m_axis_ctrl_dma_write_desc_ram_addr,
  output logic [DMA_IMM_WIDTH-1:0]  m_axis_ctrl_dma_write_desc_imm,
  output logic                      m_axis_ctrl_dma_write_desc_imm_en,
  output logic [DMA_LEN_WIDTH-1:0]  m_axis_ctrl_dma_write_desc_len,
  output logic [DMA_TAG_WIDTH-1:0]  m_axis_ctrl_dma_write_desc_tag,
  output logic                      m_axis_ctrl_dma_write_desc_valid,
  input  logic                      m_axis_ctrl_dma_write_desc_ready,
  input  logic [DMA_TAG_WIDTH-1:0]  s_axis_ctrl_dma_write_desc_status_tag,
  input  logic [3:0]                s_axis_ctrl_dma_write_desc_status_error,
  input  logic                      s_axis_ctrl_dma_write_desc_status_valid,

  // Descriptors of the data channel
  output logic [DMA_ADDR_WIDTH-1:0] m_axis_data_dma_read_desc_dma_addr,
  output logic [RAM_SEL_WIDTH-1:0]  m_axis_data_dma_read_desc_ram_sel,
  output logic [RAM_ADDR_WIDTH-1:0] m_axis_data_dma_read_desc_ram_addr,
  output logic [DMA_LEN_WIDTH-1:0]  m_axis_data_dma_read_desc_len,
  output logic [DMA_TAG_WIDTH-1:0]  m_axis_data_dma_read_desc_tag,
  output logic                      m_axis_data_dma_read_desc_valid,
  input  logic                      m_axis_data_dma_read_desc_ready,
  input  logic [DMA_TAG_WIDTH-1:0]  s_axis_data_dma_read_desc_status_tag,
  input  logic [3:0]                s_axis_data_dma_read_desc_status_error,
  input  logic                      s_axis_data_dma_read_desc_status_valid,
  output logic [DMA_ADDR_WIDTH-1:0] m_axis_data_dma_write_desc_dma_addr,
  output logic [RAM_SEL_WIDTH-1:0]  m_axis_data_dma_write_desc_ram_sel,
  output logic [RAM_ADDR_WIDTH-1:0] m_axis_data_dma_write_desc_ram_addr,
  output logic [DMA_IMM_WIDTH-1:0]  m_axis_data_dma_write_desc_imm,
  output logic                      m_axis_data_dma_write_desc_imm_en,
  output logic [DMA_LEN_WIDTH-1:0]  m_axis_data_dma_write_desc_len,
  output logic [DMA_TAG_WIDTH-1:0]  m_axis_data_dma_write_desc_tag,
  output logic                      m_axis_data_dma_write_desc_valid,
  input  logic                      m_axis_data_dma_write_desc_ready,
  input  logic [DMA_TAG_WIDTH-1:0]  s_axis_data_dma_write_desc_status_tag,
  input  logic [3:0]                s_axis_data_dma_write_desc_status_error,
  input  logic                      s_axis_data_dma_write_desc_status_valid,

  // The control channel's RAM: not used
  input  logic [RAM_SEG_COUNT*RAM_SEL_WIDTH-1:0]      ctrl_dma_ram_wr_cmd_sel,
  input  logic [RAM_SEG_COUNT*RAM_SEG_BE_WIDTH-1:0]   ctrl_dma_ram_wr_cmd_be,
  input  logic [RAM_SEG_COUNT*RAM_SEG_ADDR_WIDTH-1:0] ctrl_dma_ram_wr_cmd_addr,
  input  logic [RAM_SEG_COUNT*RAM_SEG_DATA_WIDTH-1:0] ctrl_dma_ram_wr_cmd_data,
  input  logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_wr_cmd_valid,
  output logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_wr_cmd_ready,
  output logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_wr_done,
  input  logic [RAM_SEG_COUNT*RAM_SEL_WIDTH-1:0]      ctrl_dma_ram_rd_cmd_sel,
  input  logic [RAM_SEG_COUNT*RAM_SEG_ADDR_WIDTH-1:0] ctrl_dma_ram_rd_cmd_addr,
  input  logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_rd_cmd_valid,
  output logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_rd_cmd_ready,
  output logic [RAM_SEG_COUNT*RAM_SEG_DATA_WIDTH-1:0] ctrl_dma_ram_rd_resp_data,
  output logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_rd_resp_valid,
  input  logic [RAM_SEG_COUNT-1:0]                    ctrl_dma_ram_rd_resp_ready,

  // The data channel's RAM
  input  logic [RAM_SEG_COUNT*RAM_SEL_WIDTH-1:0]      data_dma_ram_wr_cmd_sel,
  input  logic [RAM_SEG_COUNT*RAM_SEG_BE_WIDTH-1:0]   data_dma_ram_wr_cmd_be,
  input  logic [RAM_SEG_COUNT*RAM_SEG_ADDR_WIDTH-1:0] data_dma_ram_wr_cmd_addr,
  input  logic [RAM_SEG_COUNT*RAM_SEG_DATA_WIDTH-1:0] data_dma_ram_wr_cmd_data,
  input  logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_wr_cmd_valid,
  output logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_wr_cmd_ready,
  output logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_wr_done,
  input  logic [RAM_SEG_COUNT*RAM_SEL_WIDTH-1:0]      data_dma_ram_rd_cmd_sel,
  input  logic [RAM_SEG_COUNT*RAM_SEG_ADDR_WIDTH-1:0] data_dma_ram_rd_cmd_addr,
  input  logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_rd_cmd_valid,
  output logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_rd_cmd_ready,
  output logic [RAM_SEG_COUNT*RAM_SEG_DATA_WIDTH-1:0] data_dma_ram_rd_resp_data,
  output logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_rd_resp_valid,
  input  logic [RAM_SEG_COUNT-1:0]                    data_dma_ram_rd_resp_ready,

  // PTP: not used, since its time can jump
  input  logic                        ptp_clk,
  input  logic                        ptp_rst,
  input  logic                        ptp_sample_clk,
  input  logic                        ptp_td_sd,
  input  logic                        ptp_pps,
  input  logic                        ptp_pps_str,
  input  logic                        ptp_sync_locked,
  input  logic [PTP_TS_WIDTH-1:0]     ptp_sync_ts_rel,
  input  logic                        ptp_sync_ts_rel_step,
  input  logic [PTP_TS_WIDTH-1:0]     ptp_sync_ts_tod,
  input  logic                        ptp_sync_ts_tod_step,
  input  logic                        ptp_sync_pps,
  input  logic                        ptp_sync_pps_str,
  input  logic [PTP_PEROUT_COUNT-1:0] ptp_perout_locked,
  input  logic [PTP_PEROUT_COUNT-1:0] ptp_perout_error,
  input  logic [PTP_PEROUT_COUNT-1:0] ptp_perout_pulse,

  // The tap at the MAC: passed through
  input  logic [PORT_COUNT-1:0]                    direct_tx_clk,
  input  logic [PORT_COUNT-1:0]                    direct_tx_rst,
  input  logic [PORT_COUNT*AXIS_DATA_WIDTH-1:0]    s_axis_direct_tx_tdata,
  input  logic [PORT_COUNT*AXIS_KEEP_WIDTH-1:0]    s_axis_direct_tx_tkeep,
  input  logic [PORT_COUNT-1:0]                    s_axis_direct_tx_tvalid,
  output logic [PORT_COUNT-1:0]                    s_axis_direct_tx_tready,
  input  logic [PORT_COUNT-1:0]                    s_axis_direct_tx_tlast,
  input  logic [PORT_COUNT*AXIS_TX_USER_WIDTH-1:0] s_axis_direct_tx_tuser,
  output logic [PORT_COUNT*AXIS_DATA_WIDTH-1:0]    m_axis_direct_tx_tdata,
  output logic [PORT_COUNT*AXIS_KEEP_WIDTH-1:0]    m_axis_direct_tx_tkeep,
  output logic [PORT_COUNT-1:0]                    m_axis_direct_tx_tvalid,
  input  logic [PORT_COUNT-1:0]                    m_axis_direct_tx_tready,
  output logic [PORT_COUNT-1:0]                    m_axis_direct_tx_tlast,
  output logic [PORT_COUNT*AXIS_TX_USER_WIDTH-1:0] m_axis_direct_tx_tuser,
  input  logic [PORT_COUNT*PTP_TS_WIDTH-1:0]       s_axis_direct_tx_cpl_ts,
  input  logic [PORT_COUNT*TX_TAG_WIDTH-1:0]       s_axis_direct_tx_cpl_tag,
  input  logic [PORT_COUNT-1:0]                    s_axis_direct_tx_cpl_valid,
  output logic [PORT_COUNT-1:0]                    s_axis_direct_tx_cpl_ready,
  output logic [PORT_COUNT*PTP_TS_WIDTH-1:0]       m_axis_direct_tx_cpl_ts,
  output logic [PORT_COUNT*TX_TAG_WIDTH-1:0]       m_axis_direct_tx_cpl_tag,
  output logic [PORT_COUNT-1:0]                    m_axis_direct_tx_cpl_valid,
  input  logic [PORT_COUNT-1:0]                    m_axis_direct_tx_cpl_ready,
  input  logic [PORT_COUNT-1:0]                    direct_rx_clk,
  input  logic [PORT_COUNT-1:0]                    direct_rx_rst,
  input  logic [PORT_COUNT*AXIS_DATA_WIDTH-1:0]    s_axis_direct_rx_tdata,
  input  logic [PORT_COUNT*AXIS_KEEP_WIDTH-1:0]    s_axis_direct_rx_tkeep,
  input  logic [PORT_COUNT-1:0]                    s_axis_direct_rx_tvalid,
  output logic [PORT_COUNT-1:0]                    s_axis_direct_rx_tready,
  input  logic [PORT_COUNT-1:0]                    s_axis_direct_rx_tlast,
  input  logic [PORT_COUNT*AXIS_RX_USER_WIDTH-1:0] s_axis_direct_rx_tuser,
  output logic [PORT_COUNT*AXIS_DATA_WIDTH-1:0]    m_axis_direct_rx_tdata,
  output logic [PORT_COUNT*AXIS_KEEP_WIDTH-1:0]    m_axis_direct_rx_tkeep,
  output logic [PORT_COUNT-1:0]                    m_axis_direct_rx_tvalid,
  input  logic [PORT_COUNT-1:0]                    m_axis_direct_rx_tready,
  output logic [PORT_COUNT-1:0]                    m_axis_direct_rx_tlast,
  output logic [PORT_COUNT*AXIS_RX_USER_WIDTH-1:0] m_axis_direct_rx_tuser,

  // The tap after the clock crossing: passed through
  input  logic [PORT_COUNT*AXIS_SYNC_DATA_WIDTH-1:0]    s_axis_sync_tx_tdata,
  input  logic [PORT_COUNT*AXIS_SYNC_KEEP_WIDTH-1:0]    s_axis_sync_tx_tkeep,
  input  logic [PORT_COUNT-1:0]                         s_axis_sync_tx_tvalid,
  output logic [PORT_COUNT-1:0]                         s_axis_sync_tx_tready,
  input  logic [PORT_COUNT-1:0]                         s_axis_sync_tx_tlast,
  input  logic [PORT_COUNT*AXIS_SYNC_TX_USER_WIDTH-1:0] s_axis_sync_tx_tuser,
  output logic [PORT_COUNT*AXIS_SYNC_DATA_WIDTH-1:0]    m_axis_sync_tx_tdata,
  output logic [PORT_COUNT*AXIS_SYNC_KEEP_WIDTH-1:0]    m_axis_sync_tx_tkeep,
  output logic [PORT_COUNT-1:0]                         m_axis_sync_tx_tvalid,
  input  logic [PORT_COUNT-1:0]                         m_axis_sync_tx_tready,
  output logic [PORT_COUNT-1:0]                         m_axis_sync_tx_tlast,
  output logic [PORT_COUNT*AXIS_SYNC_TX_USER_WIDTH-1:0] m_axis_sync_tx_tuser,
  input  logic [PORT_COUNT*PTP_TS_WIDTH-1:0]            s_axis_sync_tx_cpl_ts,
  input  logic [PORT_COUNT*TX_TAG_WIDTH-1:0]            s_axis_sync_tx_cpl_tag,
  input  logic [PORT_COUNT-1:0]                         s_axis_sync_tx_cpl_valid,
  output logic [PORT_COUNT-1:0]                         s_axis_sync_tx_cpl_ready,
  output logic [PORT_COUNT*PTP_TS_WIDTH-1:0]            m_axis_sync_tx_cpl_ts,
  output logic [PORT_COUNT*TX_TAG_WIDTH-1:0]            m_axis_sync_tx_cpl_tag,
  output logic [PORT_COUNT-1:0]                         m_axis_sync_tx_cpl_valid,
  input  logic [PORT_COUNT-1:0]                         m_axis_sync_tx_cpl_ready,
  input  logic [PORT_COUNT*AXIS_SYNC_DATA_WIDTH-1:0]    s_axis_sync_rx_tdata,
  input  logic [PORT_COUNT*AXIS_SYNC_KEEP_WIDTH-1:0]    s_axis_sync_rx_tkeep,
  input  logic [PORT_COUNT-1:0]                         s_axis_sync_rx_tvalid,
  output logic [PORT_COUNT-1:0]                         s_axis_sync_rx_tready,
  input  logic [PORT_COUNT-1:0]                         s_axis_sync_rx_tlast,
  input  logic [PORT_COUNT*AXIS_SYNC_RX_USER_WIDTH-1:0] s_axis_sync_rx_tuser,
  output logic [PORT_COUNT*AXIS_SYNC_DATA_WIDTH-1:0]    m_axis_sync_rx_tdata,
  output logic [PORT_COUNT*AXIS_SYNC_KEEP_WIDTH-1:0]    m_axis_sync_rx_tkeep,
  output logic [PORT_COUNT-1:0]                         m_axis_sync_rx_tvalid,
  input  logic [PORT_COUNT-1:0]                         m_axis_sync_rx_tready,
  output logic [PORT_COUNT-1:0]                         m_axis_sync_rx_tlast,
  output logic [PORT_COUNT*AXIS_SYNC_RX_USER_WIDTH-1:0] m_axis_sync_rx_tuser,

  // The interface tap
  input  logic [IF_COUNT*AXIS_IF_DATA_WIDTH-1:0]    s_axis_if_tx_tdata,
  input  logic [IF_COUNT*AXIS_IF_KEEP_WIDTH-1:0]    s_axis_if_tx_tkeep,
  input  logic [IF_COUNT-1:0]                       s_axis_if_tx_tvalid,
  output logic [IF_COUNT-1:0]                       s_axis_if_tx_tready,
  input  logic [IF_COUNT-1:0]                       s_axis_if_tx_tlast,
  input  logic [IF_COUNT*AXIS_IF_TX_ID_WIDTH-1:0]   s_axis_if_tx_tid,
  input  logic [IF_COUNT*AXIS_IF_TX_DEST_WIDTH-1:0] s_axis_if_tx_tdest,
  input  logic [IF_COUNT*AXIS_IF_TX_USER_WIDTH-1:0] s_axis_if_tx_tuser,
  output logic [IF_COUNT*AXIS_IF_DATA_WIDTH-1:0]    m_axis_if_tx_tdata,
  output logic [IF_COUNT*AXIS_IF_KEEP_WIDTH-1:0]    m_axis_if_tx_tkeep,
  output logic [IF_COUNT-1:0]                       m_axis_if_tx_tvalid,
  input  logic [IF_COUNT-1:0]                       m_axis_if_tx_tready,
  output logic [IF_COUNT-1:0]                       m_axis_if_tx_tlast,
  output logic [IF_COUNT*AXIS_IF_TX_ID_WIDTH-1:0]   m_axis_if_tx_tid,
  output logic [IF_COUNT*AXIS_IF_TX_DEST_WIDTH-1:0] m_axis_if_tx_tdest,
  output logic [IF_COUNT*AXIS_IF_TX_USER_WIDTH-1:0] m_axis_if_tx_tuser,
  input  logic [IF_COUNT*PTP_TS_WIDTH-1:0]          s_axis_if_tx_cpl_ts,
  input  logic [IF_COUNT*TX_TAG_WIDTH-1:0]          s_axis_if_tx_cpl_tag,
  input  logic [IF_COUNT-1:0]                       s_axis_if_tx_cpl_valid,
  output logic [IF_COUNT-1:0]                       s_axis_if_tx_cpl_ready,
  output logic [IF_COUNT*PTP_TS_WIDTH-1:0]          m_axis_if_tx_cpl_ts,
  output logic [IF_COUNT*TX_TAG_WIDTH-1:0]          m_axis_if_tx_cpl_tag,
  output logic [IF_COUNT-1:0]                       m_axis_if_tx_cpl_valid,
  input  logic [IF_COUNT-1:0]                       m_axis_if_tx_cpl_ready,
  input  logic [IF_COUNT*AXIS_IF_DATA_WIDTH-1:0]    s_axis_if_rx_tdata,
  input  logic [IF_COUNT*AXIS_IF_KEEP_WIDTH-1:0]    s_axis_if_rx_tkeep,
  input  logic [IF_COUNT-1:0]                       s_axis_if_rx_tvalid,
  output logic [IF_COUNT-1:0]                       s_axis_if_rx_tready,
  input  logic [IF_COUNT-1:0]                       s_axis_if_rx_tlast,
  input  logic [IF_COUNT*AXIS_IF_RX_ID_WIDTH-1:0]   s_axis_if_rx_tid,
  input  logic [IF_COUNT*AXIS_IF_RX_DEST_WIDTH-1:0] s_axis_if_rx_tdest,
  input  logic [IF_COUNT*AXIS_IF_RX_USER_WIDTH-1:0] s_axis_if_rx_tuser,
  output logic [IF_COUNT*AXIS_IF_DATA_WIDTH-1:0]    m_axis_if_rx_tdata,
  output logic [IF_COUNT*AXIS_IF_KEEP_WIDTH-1:0]    m_axis_if_rx_tkeep,
  output logic [IF_COUNT-1:0]                       m_axis_if_rx_tvalid,
  input  logic [IF_COUNT-1:0]                       m_axis_if_rx_tready,
  output logic [IF_COUNT-1:0]                       m_axis_if_rx_tlast,
  output logic [IF_COUNT*AXIS_IF_RX_ID_WIDTH-1:0]   m_axis_if_rx_tid,
  output logic [IF_COUNT*AXIS_IF_RX_DEST_WIDTH-1:0] m_axis_if_rx_tdest,
  output logic [IF_COUNT*AXIS_IF_RX_USER_WIDTH-1:0] m_axis_if_rx_tuser,

  // DDR: not used
  input  logic [DDR_CH-1:0]                      ddr_clk,
  input  logic [DDR_CH-1:0]                      ddr_rst,
  output logic [DDR_CH*AXI_DDR_ID_WIDTH-1:0]     m_axi_ddr_awid,
  output logic [DDR_CH*AXI_DDR_ADDR_WIDTH-1:0]   m_axi_ddr_awaddr,
  output logic [DDR_CH*8-1:0]                    m_axi_ddr_awlen,
  output logic [DDR_CH*3-1:0]                    m_axi_ddr_awsize,
  output logic [DDR_CH*2-1:0]                    m_axi_ddr_awburst,
  output logic [DDR_CH-1:0]                      m_axi_ddr_awlock,
  output logic [DDR_CH*4-1:0]                    m_axi_ddr_awcache,
  output logic [DDR_CH*3-1:0]                    m_axi_ddr_awprot,
  output logic [DDR_CH*4-1:0]                    m_axi_ddr_awqos,
  output logic [DDR_CH*AXI_DDR_AWUSER_WIDTH-1:0] m_axi_ddr_awuser,
  output logic [DDR_CH-1:0]                      m_axi_ddr_awvalid,
  input  logic [DDR_CH-1:0]                      m_axi_ddr_awready,
  output logic [DDR_CH*AXI_DDR_DATA_WIDTH-1:0]   m_axi_ddr_wdata,
  output logic [DDR_CH*AXI_DDR_STRB_WIDTH-1:0]   m_axi_ddr_wstrb,
  output logic [DDR_CH-1:0]                      m_axi_ddr_wlast,
  output logic [DDR_CH*AXI_DDR_WUSER_WIDTH-1:0]  m_axi_ddr_wuser,
  output logic [DDR_CH-1:0]                      m_axi_ddr_wvalid,
  input  logic [DDR_CH-1:0]                      m_axi_ddr_wready,
  input  logic [DDR_CH*AXI_DDR_ID_WIDTH-1:0]     m_axi_ddr_bid,
  input  logic [DDR_CH*2-1:0]                    m_axi_ddr_bresp,
  input  logic [DDR_CH*AXI_DDR_BUSER_WIDTH-1:0]  m_axi_ddr_buser,
  input  logic [DDR_CH-1:0]                      m_axi_ddr_bvalid,
  output logic [DDR_CH-1:0]                      m_axi_ddr_bready,
  output logic [DDR_CH*AXI_DDR_ID_WIDTH-1:0]     m_axi_ddr_arid,
  output logic [DDR_CH*AXI_DDR_ADDR_WIDTH-1:0]   m_axi_ddr_araddr,
  output logic [DDR_CH*8-1:0]                    m_axi_ddr_arlen,
  output logic [DDR_CH*3-1:0]                    m_axi_ddr_arsize,
  output logic [DDR_CH*2-1:0]                    m_axi_ddr_arburst,
  output logic [DDR_CH-1:0]                      m_axi_ddr_arlock,
  output logic [DDR_CH*4-1:0]                    m_axi_ddr_arcache,
  output logic [DDR_CH*3-1:0]                    m_axi_ddr_arprot,
  output logic [DDR_CH*4-1:0]                    m_axi_ddr_arqos,
  output logic [DDR_CH*AXI_DDR_ARUSER_WIDTH-1:0] m_axi_ddr_aruser,
  output logic [DDR_CH-1:0]                      m_axi_ddr_arvalid,
  input  logic [DDR_CH-1:0]                      m_axi_ddr_arready,
  input  logic [DDR_CH*AXI_DDR_ID_WIDTH-1:0]     m_axi_ddr_rid,
  input  logic [DDR_CH*AXI_DDR_DATA_WIDTH-1:0]   m_axi_ddr_rdata,
  input  logic [DDR_CH*2-1:0]                    m_axi_ddr_rresp,
  input  logic [DDR_CH-1:0]                      m_axi_ddr_rlast,
  input  logic [DDR_CH*AXI_DDR_RUSER_WIDTH-1:0]  m_axi_ddr_ruser,
  input  logic [DDR_CH-1:0]                      m_axi_ddr_rvalid,
  output logic [DDR_CH-1:0]                      m_axi_ddr_rready,
  input  logic [DDR_CH-1:0]                      ddr_status,

  // HBM: not used
  input  logic [HBM_CH-1:0]                      hbm_clk,
  input  logic [HBM_CH-1:0]                      hbm_rst,
  output logic [HBM_CH*AXI_HBM_ID_WIDTH-1:0]     m_axi_hbm_awid,
  output logic [HBM_CH*AXI_HBM_ADDR_WIDTH-1:0]   m_axi_hbm_awaddr,
  output logic [HBM_CH*8-1:0]                    m_axi_hbm_awlen,
  output logic [HBM_CH*3-1:0]                    m_axi_hbm_awsize,
  output logic [HBM_CH*2-1:0]                    m_axi_hbm_awburst,
  output logic [HBM_CH-1:0]                      m_axi_hbm_awlock,
  output logic [HBM_CH*4-1:0]                    m_axi_hbm_awcache,
  output logic [HBM_CH*3-1:0]                    m_axi_hbm_awprot,
  output logic [HBM_CH*4-1:0]                    m_axi_hbm_awqos,
  output logic [HBM_CH*AXI_HBM_AWUSER_WIDTH-1:0] m_axi_hbm_awuser,
  output logic [HBM_CH-1:0]                      m_axi_hbm_awvalid,
  input  logic [HBM_CH-1:0]                      m_axi_hbm_awready,
  output logic [HBM_CH*AXI_HBM_DATA_WIDTH-1:0]   m_axi_hbm_wdata,
  output logic [HBM_CH*AXI_HBM_STRB_WIDTH-1:0]   m_axi_hbm_wstrb,
  output logic [HBM_CH-1:0]                      m_axi_hbm_wlast,
  output logic [HBM_CH*AXI_HBM_WUSER_WIDTH-1:0]  m_axi_hbm_wuser,
  output logic [HBM_CH-1:0]                      m_axi_hbm_wvalid,
  input  logic [HBM_CH-1:0]                      m_axi_hbm_wready,
  input  logic [HBM_CH*AXI_HBM_ID_WIDTH-1:0]     m_axi_hbm_bid,
  input  logic [HBM_CH*2-1:0]                    m_axi_hbm_bresp,
  input  logic [HBM_CH*AXI_HBM_BUSER_WIDTH-1:0]  m_axi_hbm_buser,
  input  logic [HBM_CH-1:0]                      m_axi_hbm_bvalid,
  output logic [HBM_CH-1:0]                      m_axi_hbm_bready,
  output logic [HBM_CH*AXI_HBM_ID_WIDTH-1:0]     m_axi_hbm_arid,
  output logic [HBM_CH*AXI_HBM_ADDR_WIDTH-1:0]   m_axi_hbm_araddr,
  output logic [HBM_CH*8-1:0]                    m_axi_hbm_arlen,
  output logic [HBM_CH*3-1:0]                    m_axi_hbm_arsize,
  output logic [HBM_CH*2-1:0]                    m_axi_hbm_arburst,
  output logic [HBM_CH-1:0]                      m_axi_hbm_arlock,
  output logic [HBM_CH*4-1:0]                    m_axi_hbm_arcache,
  output logic [HBM_CH*3-1:0]                    m_axi_hbm_arprot,
  output logic [HBM_CH*4-1:0]                    m_axi_hbm_arqos,
  output logic [HBM_CH*AXI_HBM_ARUSER_WIDTH-1:0] m_axi_hbm_aruser,
  output logic [HBM_CH-1:0]                      m_axi_hbm_arvalid,
  input  logic [HBM_CH-1:0]                      m_axi_hbm_arready,
  input  logic [HBM_CH*AXI_HBM_ID_WIDTH-1:0]     m_axi_hbm_rid,
  input  logic [HBM_CH*AXI_HBM_DATA_WIDTH-1:0]   m_axi_hbm_rdata,
  input  logic [HBM_CH*2-1:0]                    m_axi_hbm_rresp,
  input  logic [HBM_CH-1:0]                      m_axi_hbm_rlast,
  input  logic [HBM_CH*AXI_HBM_RUSER_WIDTH-1:0]  m_axi_hbm_ruser,
  input  logic [HBM_CH-1:0]                      m_axi_hbm_rvalid,
  output logic [HBM_CH-1:0]                      m_axi_hbm_rready,
  input  logic [HBM_CH-1:0]                      hbm_status,

  // Statistics, GPIO and JTAG: not used
  output logic [STAT_INC_WIDTH-1:0]     m_axis_stat_tdata,
  output logic [STAT_ID_WIDTH-1:0]      m_axis_stat_tid,
  output logic                          m_axis_stat_tvalid,
  input  logic                          m_axis_stat_tready,
  input  logic [APP_GPIO_IN_WIDTH-1:0]  gpio_in,
  output logic [APP_GPIO_OUT_WIDTH-1:0] gpio_out,
  input  logic                          jtag_tdi,
  output logic                          jtag_tdo,
  input  logic                          jtag_tms,
  input  logic                          jtag_tck
);
  /* verilator lint_on UNUSEDPARAM */
  /* verilator lint_on UNUSEDSIGNAL */

  if (APP_CTRL_ENABLE == 0 || APP_DMA_ENABLE == 0 || APP_AXIS_IF_ENABLE == 0) begin : g_check_enables
    $error("plait needs APP_CTRL_ENABLE, APP_DMA_ENABLE and APP_AXIS_IF_ENABLE");
  end
  if (AXIL_APP_CTRL_DATA_WIDTH != 32 || AXIL_APP_CTRL_ADDR_WIDTH < 16) begin : g_check_bar
    $error("plait needs an AXIL_APP_CTRL_DATA_WIDTH of 32 and an AXIL_APP_CTRL_ADDR_WIDTH of 16 or more");
  end
  if (DMA_ADDR_WIDTH != 64 || DMA_LEN_WIDTH < 13 || DMA_TAG_WIDTH < 8) begin : g_check_descriptors
    $error("plait needs a DMA_ADDR_WIDTH of 64, a DMA_LEN_WIDTH from 13 and a DMA_TAG_WIDTH from 8");
  end
  if (RAM_SEG_COUNT != 2 || (RAM_SEG_DATA_WIDTH != 256 && RAM_SEG_DATA_WIDTH != 512)) begin : g_check_segments
    $error("plait needs a RAM_SEG_COUNT of 2 and a RAM_SEG_DATA_WIDTH of 256 or 512");
  end
  if (RAM_ADDR_WIDTH < RING_BITS) begin : g_check_ram
    $error("plait needs a RAM_ADDR_WIDTH of 16 or more");
  end
  if (AXIS_IF_DATA_WIDTH != 512 || AXIS_IF_KEEP_WIDTH != 64) begin : g_check_tap
    $error("plait needs an AXIS_IF_DATA_WIDTH of 512, as a 100G interface of one port has");
  end

  // A copy of the reset, which may lie close to what it drives. The block powers up in reset.
  logic rst_q;

  initial rst_q = 1'b1;
  always @(posedge clk) rst_q <= rst;

  // ---- The engine

  axil_request_t  bus_request;
  axil_response_t bus_response;
  tap_beat_t      rx_beat, tx_beat;
  descriptor_t    read, write;
  read_beat_t     read_beat;
  write_beat_t    write_beat;
  write_status_t  write_status;
  logic           rx_valid, rx_bad, tx_valid, tx_ready, read_valid, read_ready, write_valid, write_ready;
  logic           write_beat_valid, write_beat_ready, unused;

  assign unused = ^{bus_request.awoutside, bus_request.wstrb, bus_request.aroutside};

  plait_engine #(.QPS(QPS), .BITMAP(BITMAP), .SLOTS(SLOTS)) u_engine (
    .clk_i(clk), .rst_i(rst_q),
    .bus_awvalid_i(bus_request.awvalid), .bus_awready_o(bus_response.awready),
    .bus_awaddr_i(bus_request.awaddr),
    .bus_wvalid_i(bus_request.wvalid), .bus_wready_o(bus_response.wready), .bus_wdata_i(bus_request.wdata),
    .bus_bvalid_o(bus_response.bvalid), .bus_bready_i(bus_request.bready), .bus_bresp_o(bus_response.bresp),
    .bus_arvalid_i(bus_request.arvalid), .bus_arready_o(bus_response.arready),
    .bus_araddr_i(bus_request.araddr),
    .bus_rvalid_o(bus_response.rvalid), .bus_rready_i(bus_request.rready), .bus_rdata_o(bus_response.rdata),
    .bus_rresp_o(bus_response.rresp),
    .rx_tvalid_i(rx_valid), .rx_tdata_i(rx_beat.data), .rx_tkeep_i(rx_beat.keep), .rx_tlast_i(rx_beat.last),
    .rx_tuser_i(rx_bad),
    .tx_tvalid_o(tx_valid), .tx_tready_i(tx_ready), .tx_tdata_o(tx_beat.data), .tx_tkeep_o(tx_beat.keep),
    .tx_tlast_o(tx_beat.last),
    .read_valid_o(read_valid), .read_ready_i(read_ready), .read_address_o(read.address),
    .read_len_o(read.len), .read_tag_o(read.tag),
    .read_data_valid_i(read_beat.valid), .read_data_i(read_beat.data), .read_data_tag_i(read_beat.tag),
    .read_data_last_i(read_beat.last), .read_data_error_i(read_beat.error),
    .write_valid_o(write_valid), .write_ready_i(write_ready), .write_address_o(write.address),
    .write_len_o(write.len), .write_tag_o(write.tag),
    .write_data_valid_o(write_beat_valid), .write_data_ready_i(write_beat_ready),
    .write_data_o(write_beat.data), .write_data_last_o(write_beat.last),
    .write_status_valid_i(write_status.valid), .write_status_tag_i(write_status.tag),
    .write_status_error_i(write_status.error)
  );

  // ---- Registers

  axil_request_t  bar_request;
  axil_response_t bar_response;
  station_t       station;

  assign bar_request = '{
    awvalid: s_axil_app_ctrl_awvalid, awoutside: s_axil_app_ctrl_awaddr >> 16 != '0,
    awaddr: s_axil_app_ctrl_awaddr[15:0], wvalid: s_axil_app_ctrl_wvalid, wdata: s_axil_app_ctrl_wdata,
    wstrb: s_axil_app_ctrl_wstrb, bready: s_axil_app_ctrl_bready,
    arvalid: s_axil_app_ctrl_arvalid, aroutside: s_axil_app_ctrl_araddr >> 16 != '0,
    araddr: s_axil_app_ctrl_araddr[15:0], rready: s_axil_app_ctrl_rready
  };
  assign {
    s_axil_app_ctrl_awready, s_axil_app_ctrl_wready, s_axil_app_ctrl_bvalid, s_axil_app_ctrl_bresp,
    s_axil_app_ctrl_arready, s_axil_app_ctrl_rvalid, s_axil_app_ctrl_rdata, s_axil_app_ctrl_rresp
  } = bar_response;

  plait_app_bar u_bar (
    .clk_i(clk), .rst_i(rst_q), .host_i(bar_request), .host_o(bar_response),
    .engine_o(bus_request), .engine_i(bus_response), .station_o(station)
  );

  // ---- DMA, all on the data channel: on the control channel a completion could pass its payload

  dma_request_t read_request, write_request;

  assign m_axis_data_dma_read_desc_dma_addr  = read_request.address;
  assign m_axis_data_dma_read_desc_ram_addr  = RAM_ADDR_WIDTH'(read_request.ring_address);
  assign m_axis_data_dma_read_desc_len       = DMA_LEN_WIDTH'(read_request.len);
  assign m_axis_data_dma_read_desc_tag       = DMA_TAG_WIDTH'(read_request.tag);
  assign m_axis_data_dma_write_desc_dma_addr = write_request.address;
  assign m_axis_data_dma_write_desc_ram_addr = RAM_ADDR_WIDTH'(write_request.ring_address);
  assign m_axis_data_dma_write_desc_len      = DMA_LEN_WIDTH'(write_request.len);
  assign m_axis_data_dma_write_desc_tag      = DMA_TAG_WIDTH'(write_request.tag);
  assign {m_axis_data_dma_read_desc_ram_sel, m_axis_data_dma_write_desc_ram_sel} = '0;
  assign {m_axis_data_dma_write_desc_imm, m_axis_data_dma_write_desc_imm_en} = '0;
  assign data_dma_ram_wr_cmd_ready = '1;

  plait_app_reader #(.SEGMENT_BITS(RAM_SEG_DATA_WIDTH), .ADDRESS_BITS(RAM_SEG_ADDR_WIDTH)) u_reader (
    .clk_i(clk), .rst_i(rst_q),
    .valid_i(read_valid), .ready_o(read_ready), .read_i(read), .beat_o(read_beat),
    .request_valid_o(m_axis_data_dma_read_desc_valid), .request_ready_i(m_axis_data_dma_read_desc_ready),
    .request_o(read_request),
    .status_i({
      s_axis_data_dma_read_desc_status_valid, s_axis_data_dma_read_desc_status_tag[7:0],
      s_axis_data_dma_read_desc_status_error
    }),
    .ram_valid_i(data_dma_ram_wr_cmd_valid), .ram_address_i(data_dma_ram_wr_cmd_addr),
    .ram_enables_i(data_dma_ram_wr_cmd_be), .ram_data_i(data_dma_ram_wr_cmd_data),
    .ram_done_o(data_dma_ram_wr_done)
  );

  plait_app_writer #(.SEGMENT_BITS(RAM_SEG_DATA_WIDTH), .ADDRESS_BITS(RAM_SEG_ADDR_WIDTH)) u_writer (
    .clk_i(clk), .rst_i(rst_q), .valid_i(write_valid), .ready_o(write_ready), .write_i(write),
    .beat_valid_i(write_beat_valid), .beat_ready_o(write_beat_ready), .beat_i(write_beat),
    .status_o(write_status),
    .request_valid_o(m_axis_data_dma_write_desc_valid), .request_ready_i(m_axis_data_dma_write_desc_ready),
    .request_o(write_request),
    .status_i({
      s_axis_data_dma_write_desc_status_valid, s_axis_data_dma_write_desc_status_tag[7:0],
      s_axis_data_dma_write_desc_status_error
    }),
    .ram_valid_i(data_dma_ram_rd_cmd_valid), .ram_ready_o(data_dma_ram_rd_cmd_ready),
    .ram_address_i(data_dma_ram_rd_cmd_addr), .ram_data_valid_o(data_dma_ram_rd_resp_valid),
    .ram_data_ready_i(data_dma_ram_rd_resp_ready), .ram_data_o(data_dma_ram_rd_resp_data)
  );

  // ---- The tap of interface 0

  localparam int RX_ID = AXIS_IF_RX_ID_WIDTH, RX_DEST = AXIS_IF_RX_DEST_WIDTH;
  localparam int TX_ID = AXIS_IF_TX_ID_WIDTH, TX_DEST = AXIS_IF_TX_DEST_WIDTH;
  localparam int RX_USER = AXIS_IF_RX_USER_WIDTH, TX_USER = AXIS_IF_TX_USER_WIDTH;
  localparam int TAG = TX_TAG_WIDTH, TS = PTP_TS_WIDTH;

  plait_app_rx #(.SIDE_BITS(RX_ID + RX_DEST + RX_USER)) u_rx (
    .clk_i(clk), .rst_i(rst_q), .station_i(station),
    .valid_i(s_axis_if_rx_tvalid[0]), .ready_o(s_axis_if_rx_tready[0]),
    .beat_i({s_axis_if_rx_tdata[511:0], s_axis_if_rx_tkeep[63:0], s_axis_if_rx_tlast[0]}),
    .side_i({s_axis_if_rx_tid[0+:RX_ID], s_axis_if_rx_tdest[0+:RX_DEST], s_axis_if_rx_tuser[0+:RX_USER]}),
    .engine_valid_o(rx_valid), .engine_beat_o(rx_beat), .engine_bad_o(rx_bad),
    .host_valid_o(m_axis_if_rx_tvalid[0]), .host_ready_i(m_axis_if_rx_tready[0]),
    .host_beat_o({m_axis_if_rx_tdata[511:0], m_axis_if_rx_tkeep[63:0], m_axis_if_rx_tlast[0]}),
    .host_side_o({m_axis_if_rx_tid[0+:RX_ID], m_axis_if_rx_tdest[0+:RX_DEST], m_axis_if_rx_tuser[0+:RX_USER]})
  );

  plait_app_tx #(.SIDE_BITS(TX_ID + TX_DEST + TX_USER)) u_tx (
    .clk_i(clk), .rst_i(rst_q), .engine_valid_i(tx_valid), .engine_ready_o(tx_ready), .engine_beat_i(tx_beat),
    .host_valid_i(s_axis_if_tx_tvalid[0]), .host_ready_o(s_axis_if_tx_tready[0]),
    .host_beat_i({s_axis_if_tx_tdata[511:0], s_axis_if_tx_tkeep[63:0], s_axis_if_tx_tlast[0]}),
    .host_side_i({
      s_axis_if_tx_tid[0+:TX_ID], s_axis_if_tx_tdest[0+:TX_DEST], s_axis_if_tx_tuser[0+:TX_USER]
    }),
    .valid_o(m_axis_if_tx_tvalid[0]), .ready_i(m_axis_if_tx_tready[0]),
    .beat_o({m_axis_if_tx_tdata[511:0], m_axis_if_tx_tkeep[63:0], m_axis_if_tx_tlast[0]}),
    .side_o({m_axis_if_tx_tid[0+:TX_ID], m_axis_if_tx_tdest[0+:TX_DEST], m_axis_if_tx_tuser[0+:TX_USER]})
  );

  plait_app_receipts #(.TAG_BITS(TAG), .TIME_BITS(TS)) u_receipts (
    .clk_i(clk), .rst_i(rst_q),
    .valid_i(s_axis_if_tx_cpl_valid[0]), .ready_o(s_axis_if_tx_cpl_ready[0]),
    .tag_i(s_axis_if_tx_cpl_tag[0+:TAG]), .time_i(s_axis_if_tx_cpl_ts[0+:TS]),
    .valid_o(m_axis_if_tx_cpl_valid[0]), .ready_i(m_axis_if_tx_cpl_ready[0]),
    .tag_o(m_axis_if_tx_cpl_tag[0+:TAG]), .time_o(m_axis_if_tx_cpl_ts[0+:TS])
  );

  // ---- Passed through

  for (genvar at = 1; at < IF_COUNT; at++) begin : g_interface
    assign s_axis_if_tx_tready[at]                 = m_axis_if_tx_tready[at];
    assign m_axis_if_tx_tdata[512*at+:512]         = s_axis_if_tx_tdata[512*at+:512];
    assign m_axis_if_tx_tkeep[64*at+:64]           = s_axis_if_tx_tkeep[64*at+:64];
    assign m_axis_if_tx_tvalid[at]                 = s_axis_if_tx_tvalid[at];
    assign m_axis_if_tx_tlast[at]                  = s_axis_if_tx_tlast[at];
    assign m_axis_if_tx_tid[TX_ID*at+:TX_ID]       = s_axis_if_tx_tid[TX_ID*at+:TX_ID];
    assign m_axis_if_tx_tdest[TX_DEST*at+:TX_DEST] = s_axis_if_tx_tdest[TX_DEST*at+:TX_DEST];
    assign m_axis_if_tx_tuser[TX_USER*at+:TX_USER] = s_axis_if_tx_tuser[TX_USER*at+:TX_USER];
    assign s_axis_if_tx_cpl_ready[at]              = m_axis_if_tx_cpl_ready[at];
    assign m_axis_if_tx_cpl_ts[TS*at+:TS]      = s_axis_if_tx_cpl_ts[TS*at+:TS];
    assign m_axis_if_tx_cpl_tag[TAG*at+:TAG]       = s_axis_if_tx_cpl_tag[TAG*at+:TAG];
    assign m_axis_if_tx_cpl_valid[at]              = s_axis_if_tx_cpl_valid[at];
    assign s_axis_if_rx_tready[at]                 = m_axis_if_rx_tready[at];
    assign m_axis_if_rx_tdata[512*at+:512]         = s_axis_if_rx_tdata[512*at+:512];
    assign m_axis_if_rx_tkeep[64*at+:64]           = s_axis_if_rx_tkeep[64*at+:64];
    assign m_axis_if_rx_tvalid[at]                 = s_axis_if_rx_tvalid[at];
    assign m_axis_if_rx_tlast[at]                  = s_axis_if_rx_tlast[at];
    assign m_axis_if_rx_tid[RX_ID*at+:RX_ID]       = s_axis_if_rx_tid[RX_ID*at+:RX_ID];
    assign m_axis_if_rx_tdest[RX_DEST*at+:RX_DEST] = s_axis_if_rx_tdest[RX_DEST*at+:RX_DEST];
    assign m_axis_if_rx_tuser[RX_USER*at+:RX_USER] = s_axis_if_rx_tuser[RX_USER*at+:RX_USER];
  end

  assign s_axis_direct_tx_tready       = m_axis_direct_tx_tready;
  assign m_axis_direct_tx_tdata        = s_axis_direct_tx_tdata;
  assign m_axis_direct_tx_tkeep        = s_axis_direct_tx_tkeep;
  assign m_axis_direct_tx_tvalid       = s_axis_direct_tx_tvalid;
  assign m_axis_direct_tx_tlast        = s_axis_direct_tx_tlast;
  assign m_axis_direct_tx_tuser        = s_axis_direct_tx_tuser;
  assign s_axis_direct_tx_cpl_ready    = m_axis_direct_tx_cpl_ready;
  assign m_axis_direct_tx_cpl_ts       = s_axis_direct_tx_cpl_ts;
  assign m_axis_direct_tx_cpl_tag      = s_axis_direct_tx_cpl_tag;
  assign m_axis_direct_tx_cpl_valid    = s_axis_direct_tx_cpl_valid;
  assign s_axis_direct_rx_tready       = m_axis_direct_rx_tready;
  assign m_axis_direct_rx_tdata        = s_axis_direct_rx_tdata;
  assign m_axis_direct_rx_tkeep        = s_axis_direct_rx_tkeep;
  assign m_axis_direct_rx_tvalid       = s_axis_direct_rx_tvalid;
  assign m_axis_direct_rx_tlast        = s_axis_direct_rx_tlast;
  assign m_axis_direct_rx_tuser        = s_axis_direct_rx_tuser;

  assign s_axis_sync_tx_tready         = m_axis_sync_tx_tready;
  assign m_axis_sync_tx_tdata          = s_axis_sync_tx_tdata;
  assign m_axis_sync_tx_tkeep          = s_axis_sync_tx_tkeep;
  assign m_axis_sync_tx_tvalid         = s_axis_sync_tx_tvalid;
  assign m_axis_sync_tx_tlast          = s_axis_sync_tx_tlast;
  assign m_axis_sync_tx_tuser          = s_axis_sync_tx_tuser;
  assign s_axis_sync_tx_cpl_ready      = m_axis_sync_tx_cpl_ready;
  assign m_axis_sync_tx_cpl_ts         = s_axis_sync_tx_cpl_ts;
  assign m_axis_sync_tx_cpl_tag        = s_axis_sync_tx_cpl_tag;
  assign m_axis_sync_tx_cpl_valid      = s_axis_sync_tx_cpl_valid;
  assign s_axis_sync_rx_tready         = m_axis_sync_rx_tready;
  assign m_axis_sync_rx_tdata          = s_axis_sync_rx_tdata;
  assign m_axis_sync_rx_tkeep          = s_axis_sync_rx_tkeep;
  assign m_axis_sync_rx_tvalid         = s_axis_sync_rx_tvalid;
  assign m_axis_sync_rx_tlast          = s_axis_sync_rx_tlast;
  assign m_axis_sync_rx_tuser          = s_axis_sync_rx_tuser;

  assign jtag_tdo = jtag_tdi;

  // ---- Tied off

  assign {
    m_axil_ctrl_awaddr, m_axil_ctrl_awprot, m_axil_ctrl_awvalid, m_axil_ctrl_wdata, m_axil_ctrl_wstrb,
    m_axil_ctrl_wvalid, m_axil_ctrl_bready, m_axil_ctrl_araddr, m_axil_ctrl_arprot, m_axil_ctrl_arvalid,
    m_axil_ctrl_rready, m_axis_stat_tdata, m_axis_stat_tid, m_axis_stat_tvalid, gpio_out
  } = '0;

  assign {
    m_axis_ctrl_dma_read_desc_dma_addr, m_axis_ctrl_dma_read_desc_ram_sel, m_axis_ctrl_dma_read_desc_ram_addr,
    m_axis_ctrl_dma_read_desc_len, m_axis_ctrl_dma_read_desc_tag, m_axis_ctrl_dma_read_desc_valid,
    m_axis_ctrl_dma_write_desc_dma_addr, m_axis_ctrl_dma_write_desc_ram_sel,
    m_axis_ctrl_dma_write_desc_ram_addr, m_axis_ctrl_dma_write_desc_imm, m_axis_ctrl_dma_write_desc_imm_en,
    m_axis_ctrl_dma_write_desc_len, m_axis_ctrl_dma_write_desc_tag, m_axis_ctrl_dma_write_desc_valid,
    ctrl_dma_ram_wr_cmd_ready, ctrl_dma_ram_wr_done, ctrl_dma_ram_rd_cmd_ready, ctrl_dma_ram_rd_resp_data,
    ctrl_dma_ram_rd_resp_valid
  } = '0;

  assign {
    m_axi_ddr_awid, m_axi_ddr_awaddr, m_axi_ddr_awlen, m_axi_ddr_awsize, m_axi_ddr_awburst, m_axi_ddr_awlock,
    m_axi_ddr_awcache, m_axi_ddr_awprot, m_axi_ddr_awqos, m_axi_ddr_awuser, m_axi_ddr_awvalid,
    m_axi_ddr_wdata, m_axi_ddr_wstrb, m_axi_ddr_wlast, m_axi_ddr_wuser, m_axi_ddr_wvalid, m_axi_ddr_bready,
    m_axi_ddr_arid, m_axi_ddr_araddr, m_axi_ddr_arlen, m_axi_ddr_arsize, m_axi_ddr_arburst, m_axi_ddr_arlock,
    m_axi_ddr_arcache, m_axi_ddr_arprot, m_axi_ddr_arqos, m_axi_ddr_aruser, m_axi_ddr_arvalid,
    m_axi_ddr_rready
  } = '0;

  assign m_axi_hbm_wdata = '0;
  assign {
    m_axi_hbm_awid, m_axi_hbm_awaddr, m_axi_hbm_awlen, m_axi_hbm_awsize, m_axi_hbm_awburst, m_axi_hbm_awlock,
    m_axi_hbm_awcache, m_axi_hbm_awprot, m_axi_hbm_awqos, m_axi_hbm_awuser, m_axi_hbm_awvalid,
    m_axi_hbm_wstrb, m_axi_hbm_wlast, m_axi_hbm_wuser, m_axi_hbm_wvalid, m_axi_hbm_bready, m_axi_hbm_arid,
    m_axi_hbm_araddr, m_axi_hbm_arlen, m_axi_hbm_arsize, m_axi_hbm_arburst, m_axi_hbm_arlock,
    m_axi_hbm_arcache, m_axi_hbm_arprot, m_axi_hbm_arqos, m_axi_hbm_aruser, m_axi_hbm_arvalid,
    m_axi_hbm_rready
  } = '0;

endmodule
