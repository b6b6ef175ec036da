# The parameters that a Corundum build needs for plait, on an Alveo U50, U200 or U250. These lines go in the
# board's config.tcl, in place of its own for the same parameters.

dict set params APP_ID "32'h706C6169"
dict set params APP_ENABLE "1"
dict set params APP_CTRL_ENABLE "1"
dict set params APP_DMA_ENABLE "1"
dict set params APP_AXIS_DIRECT_ENABLE "0"
dict set params APP_AXIS_SYNC_ENABLE "0"
dict set params APP_AXIS_IF_ENABLE "1"
dict set params APP_STAT_ENABLE "0"
