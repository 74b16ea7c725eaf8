# Leakage: 100 events of pure noise, of whose features the best 20 are kept. Chosen before the folds, they would
# seem to separate. `select` chooses inside each model's training folds, so the AUC is 0.5 within its error.

name: leakage
toys: {folder: ../../data/noise, set: noise}
samples:
  signal: {role: signal, files: ../../data/noise/signal.root, normalised: true}
  background: {role: background, files: ../../data/noise/background.root, normalised: true}
event_id: event

classifiers:
  logistic: {model: logistic, preprocess: {select: 20}}
cut: {criterion: threshold, value: 0.5}

# The files hold 10,000. Each one that is listed is plotted too.
features: [
  'noise[0]', 'noise[1]', 'noise[2]', 'noise[3]', 'noise[4]', 'noise[5]', 'noise[6]', 'noise[7]',
  'noise[8]', 'noise[9]', 'noise[10]', 'noise[11]', 'noise[12]', 'noise[13]', 'noise[14]', 'noise[15]',
  'noise[16]', 'noise[17]', 'noise[18]', 'noise[19]', 'noise[20]', 'noise[21]', 'noise[22]', 'noise[23]',
  'noise[24]', 'noise[25]', 'noise[26]', 'noise[27]', 'noise[28]', 'noise[29]', 'noise[30]', 'noise[31]',
  'noise[32]', 'noise[33]', 'noise[34]', 'noise[35]', 'noise[36]', 'noise[37]', 'noise[38]', 'noise[39]',
  'noise[40]', 'noise[41]', 'noise[42]', 'noise[43]', 'noise[44]', 'noise[45]', 'noise[46]', 'noise[47]',
  'noise[48]', 'noise[49]', 'noise[50]', 'noise[51]', 'noise[52]', 'noise[53]', 'noise[54]', 'noise[55]',
  'noise[56]', 'noise[57]', 'noise[58]', 'noise[59]', 'noise[60]', 'noise[61]', 'noise[62]', 'noise[63]',
  'noise[64]', 'noise[65]', 'noise[66]', 'noise[67]', 'noise[68]', 'noise[69]', 'noise[70]', 'noise[71]',
  'noise[72]', 'noise[73]', 'noise[74]', 'noise[75]', 'noise[76]', 'noise[77]', 'noise[78]', 'noise[79]',
  'noise[80]', 'noise[81]', 'noise[82]', 'noise[83]', 'noise[84]', 'noise[85]', 'noise[86]', 'noise[87]',
  'noise[88]', 'noise[89]', 'noise[90]', 'noise[91]', 'noise[92]', 'noise[93]', 'noise[94]', 'noise[95]',
  'noise[96]', 'noise[97]', 'noise[98]', 'noise[99]', 'noise[100]', 'noise[101]', 'noise[102]',
  'noise[103]', 'noise[104]', 'noise[105]', 'noise[106]', 'noise[107]', 'noise[108]', 'noise[109]',
  'noise[110]', 'noise[111]', 'noise[112]', 'noise[113]', 'noise[114]', 'noise[115]', 'noise[116]',
  'noise[117]', 'noise[118]', 'noise[119]', 'noise[120]', 'noise[121]', 'noise[122]', 'noise[123]',
  'noise[124]', 'noise[125]', 'noise[126]', 'noise[127]', 'noise[128]', 'noise[129]', 'noise[130]',
  'noise[131]', 'noise[132]', 'noise[133]', 'noise[134]', 'noise[135]', 'noise[136]', 'noise[137]',
  'noise[138]', 'noise[139]', 'noise[140]', 'noise[141]', 'noise[142]', 'noise[143]', 'noise[144]',
  'noise[145]', 'noise[146]', 'noise[147]', 'noise[148]', 'noise[149]', 'noise[150]', 'noise[151]',
  'noise[152]', 'noise[153]', 'noise[154]', 'noise[155]', 'noise[156]', 'noise[157]', 'noise[158]',
  'noise[159]', 'noise[160]', 'noise[161]', 'noise[162]', 'noise[163]', 'noise[164]', 'noise[165]',
  'noise[166]', 'noise[167]', 'noise[168]', 'noise[169]', 'noise[170]', 'noise[171]', 'noise[172]',
  'noise[173]', 'noise[174]', 'noise[175]', 'noise[176]', 'noise[177]', 'noise[178]', 'noise[179]',
  'noise[180]', 'noise[181]', 'noise[182]', 'noise[183]', 'noise[184]', 'noise[185]', 'noise[186]',
  'noise[187]', 'noise[188]', 'noise[189]', 'noise[190]', 'noise[191]', 'noise[192]', 'noise[193]',
  'noise[194]', 'noise[195]', 'noise[196]', 'noise[197]', 'noise[198]', 'noise[199]'
]
