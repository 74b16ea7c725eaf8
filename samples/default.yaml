# The samples of the demonstration. Paths are relative to this file, and may hold `*`.
# The files are toys that the workflow generates, and the cross sections are invented to match them.
#
# A simulated event weighs
#   generator weight x other weights x cross section x luminosity / sum of generator weights.

WH:
  role: signal
  files: [../data/demo/WH.root]
  cross_section_pb: 0.25
  sum_of_weights: {tree: Runs, branch: genEventSumw}
  label: '$WH \to \mu\nu b\bar{b}$'

wjets:                            # 15 % of its generator weights are negative
  role: background
  files: [../data/demo/wjets.root]
  cross_section_pb: 9.0
  sum_of_weights: {tree: Runs, branch: genEventSumw}
  label: $W$ + jets

top:
  role: background
  files: [../data/demo/top.root]
  cross_section_pb: 3.0
  sum_of_weights: {tree: Runs, branch: genEventSumw}
  label: '$t\bar{t}$'

diboson:
  role: background
  files: [../data/demo/diboson.root]
  cross_section_pb: 0.8
  sum_of_weights: {tree: Runs, branch: genEventSumw}
  label: $WZ$

data:                             # holds the signal at strength 1; a few events are in both files
  role: data
  files: [../data/demo/data_A.root, ../data/demo/data_B.root]
