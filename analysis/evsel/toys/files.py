"""The names of the demonstration's files, which the workflow needs before it imports any generator."""

DEMO_FILES = ("WH.root", "wjets.root", "top.root", "diboson.root", "data_A.root", "data_B.root")
