# Gamma rays against hadrons in the simulation of the MAGIC telescope (R. Bock, UCI repository).
# Set EVSEL_DATA to the folder that holds magic/. The real rate of hadrons is far above that in the file.

name: magic
samples:
  gamma: {role: signal, files: "${EVSEL_DATA}/magic/magic04.csv", where: class == "g", normalised: true}
  hadron: {role: background, files: "${EVSEL_DATA}/magic/magic04.csv", where: class == "h", normalised: true}

features: [fLength, fWidth, fSize, fConc, fConc1, fAsym, fM3Long, fM3Trans, fAlpha, fDist]
classifiers:
  bdt: {model: boosting}
