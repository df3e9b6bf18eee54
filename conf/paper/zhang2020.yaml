# Zhang and Zhong, 2020, by the published recipes: for ILSVRC VID and a GPU.
title: Zhang and Zhong, 2020
targets: paper10
protocols: [ope]
caveat: null

contenders:
  method:
    name: VAE + triplet
    train: [experiment=zhang2020]
    checkpoint: null
  siamfc:
    name: SiamFC
    train: [experiment=siamfc_original]
    checkpoint: null
    keeps: [loss, vae, augment.ratio, augment.positives] # Or it would become the paper's method.
  srdcf:
    name: SRDCF
    evaluate: [tracker=srdcf]
  kcf:
    name: KCF
    evaluate: [tracker=kcf]
  cfnet:
    name: CFNet
    train: [experiment=cfnet_original]
    checkpoint: null
    keeps: ${..siamfc.keeps}

exhibits:
  table_2:
    _target_: sotlab.report.paper.tables.SuccessByTarget
    quoted_columns:
      [ClifBar, Diving, FleetFace, Girl2, Ironman, Jump, Matrix, Skating2-2, Skiing, Trans, fps]
    quoted: # From the paper's Table 2. Its speeds are those of a GTX 1080 Ti.
      VAE + triplet: [86.44, 24.18, 78.92, 87.86, 72.28, 9.01, 58.72, 76.74, 62.96, 61.29, 58.74]
      SiamFC: [30.72, 12.09, 61.10, 31.46, 57.83, 6.56, 34.95, 42.91, 11.11, 56.45, 61.25]
      SRDCF: [44.06, 18.60, 66.33, 7.43, 3.01, 2.45, 37.81, 57.29, 4.94, 40.32, 3.75]
      KCF: [30.08, 18.60, 66.90, 7.16, 15.06, 7.38, 13.48, 27.91, 7.41, 47.58, 119.36]
      CFNet: [33.26, 10.69, 86.42, 86.66, 16.26, 2.46, 5.23, 30.44, 44.44, 43.54, 53.58]
  figure_4:
    _target_: sotlab.report.paper.pictures.Samples
    tracker: ${paper.contenders.method.name}
  figure_5:
    _target_: sotlab.report.paper.pictures.KeyFrames
    target: ClifBar
    frames: [1, 80, 160, 230, 350, 472] # The paper discusses 80 and 230.
  figure_6:
    _target_: sotlab.report.paper.pictures.KeyFrames
    target: Skiing
    frames: [1, 7, 12, 30, 55, 81] # The paper discusses 7 and 12.
  figure_7:
    _target_: sotlab.report.paper.pictures.Responses
    tracker: ${paper.contenders.method.name}
    targets: [ClifBar, Skiing]
  figure_8:
    _target_: sotlab.report.paper.curves.FrameByFrame
    measure: error
    targets: [ClifBar, Skiing]
    tops: {ClifBar: 70, Skiing: 30} # In pixels, where the paper cuts its axes.
  figure_9:
    _target_: sotlab.report.paper.curves.FrameByFrame
    measure: overlap
    targets: [ClifBar, Skiing]
