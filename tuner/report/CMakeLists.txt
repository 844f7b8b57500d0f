add_library(cltune_report INTERFACE)
