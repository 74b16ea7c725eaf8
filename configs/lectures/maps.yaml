# Handwritten digits in two dimensions. PCA keeps 28.5 % of the variance, and neighbours on its map
# name the digit with an accuracy of 0.603. On the map of t-SNE it is about 0.976.

name: maps
toys: {folder: ../../data/digits, set: digits}
samples:
  digit_0: {role: background, files: ../../data/digits/digit_0.root, normalised: true}
  digit_1: {role: background, files: ../../data/digits/digit_1.root, normalised: true}
  digit_2: {role: background, files: ../../data/digits/digit_2.root, normalised: true}
  digit_3: {role: background, files: ../../data/digits/digit_3.root, normalised: true}
  digit_4: {role: background, files: ../../data/digits/digit_4.root, normalised: true}
  digit_5: {role: background, files: ../../data/digits/digit_5.root, normalised: true}
  digit_6: {role: background, files: ../../data/digits/digit_6.root, normalised: true}
  digit_7: {role: background, files: ../../data/digits/digit_7.root, normalised: true}
  digit_8: {role: background, files: ../../data/digits/digit_8.root, normalised: true}
  digit_9: {role: background, files: ../../data/digits/digit_9.root, normalised: true}
event_id: event

explore:
  features: [p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15,
             p16, p17, p18, p19, p20, p21, p22, p23, p24, p25, p26, p27, p28, p29, p30, p31,
             p32, p33, p34, p35, p36, p37, p38, p39, p40, p41, p42, p43, p44, p45, p46, p47,
             p48, p49, p50, p51, p52, p53, p54, p55, p56, p57, p58, p59, p60, p61, p62, p63]
  scaler: none
  methods: [pca, tsne]
