# Has Vivado place and route the application block alone, and fails unless it meets timing.
#
#   vivado -mode batch -source constraints/out_of_context.tcl -tclargs BOARD [CONFIG]
#
# The reports and a checkpoint go to the folder plait-BOARD-CONFIG.

set here [file dirname [file normalize [info script]]]
set rtl [file join [file dirname $here] rtl]

# The part, and the parameters in which the board differs from the block's defaults.
set boards {
  u50  {xcu50-fsvh2104-2-e}
  u200 {xcu200-fsgd2104-2-e IF_COUNT=2 DMA_TAG_WIDTH=13}
  u250 {xcu250-figd2104-2-e IF_COUNT=2 DMA_TAG_WIDTH=13}
}

proc entries {path} {
  set file [open $path]
  set lines [split [read $file] \n]
  close $file
  return [lsearch -all -inline -not -regexp $lines {^\s*(#|$)}]
}

proc choose {what name choices} {
  if {![dict exists $choices $name]} {
    error "the $what must be one of: [dict keys $choices]"
  }
  return [dict get $choices $name]
}

foreach line [entries [file join $rtl configs.txt]] {
  dict set configs [lindex $line 0] [string map {-G {}} [lrange $line 1 end]]
}

lassign [concat $argv default] board config
set generics [lassign [choose board $board $boards] part]
set options {}
foreach generic [concat $generics [choose configuration $config $configs]] {
  lappend options -generic $generic
}

foreach source [entries [file join $rtl plait.f]] {
  read_verilog -sv [list [file join $rtl $source]]
}
read_xdc -mode out_of_context [list [file join $here out_of_context.xdc]]

synth_design -mode out_of_context -top mqnic_app_block -part $part {*}$options
opt_design
place_design
phys_opt_design
route_design

set folder plait-$board-$config
file mkdir $folder
report_utilization -hierarchical -file $folder/utilization.txt
report_timing_summary -file $folder/timing.txt
write_checkpoint -force $folder/routed.dcp

set slack [get_property SLACK [get_timing_paths -setup]]
if {$slack < 0} {
  error "the worst path misses 250 MHz by [expr {-$slack}] ns; see $folder/timing.txt"
}
