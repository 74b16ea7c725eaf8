# The CMS analysis with W + jets normalised to the data at high mt_1, and tested at intermediate mt_1.

extends: cms_htautau.yaml
name: cms_htautau_normalised

regions:
  intermediate: 30 <= mt_1 <= 70 and q_1 * q_2 < 0
  intermediate_same_sign: 30 <= mt_1 <= 70 and q_1 * q_2 > 0

samples:
  W1J: {normalise_in: w_enriched}     # holds for the whole process W
  QCD:
    from_regions: {intermediate: intermediate_same_sign}
