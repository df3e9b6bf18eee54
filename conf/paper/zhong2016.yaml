# Zhong and Pan, 2016, by the published recipe. It learns from CIFAR-100: give patches.root=DIR.
title: Zhong and Pan, 2016
targets: otb2013
protocols: [ope, tre, sre]
caveat: null

contenders:
  method:
    name: CNN + CDBN
    train: [experiment=zhong2016]
    checkpoint: null
    keeps: [tracker.models]
  cnn:
    name: CNN alone
    weights_of: method
    evaluate: [tracker.models=cnn]
    keeps: [tracker.models]
  kcf:
    name: KCF
    evaluate: [tracker=kcf]
  srdcf:
    name: SRDCF
    evaluate: [tracker=srdcf]

exhibits:
  table_1:
    _target_: sotlab.report.paper.tables.SuccessByAttribute
    protocol: sre # The paper names none. Struck's published OPE boxes do not give its figures.
    quoted_targets: {FM: 17, BC: 21, MB: 12, DEF: 19, IV: 25, IPR: 31, LR: 4, OCC: 29, OPR: 39, OV: 6, SV: 28}
    quoted: # From the paper's Table 1, which gives the best five.
      FM: {CNN + CDBN: 0.511, Struck: 0.451, TLD: 0.385, CXT: 0.348, OAB: 0.322}
      BC: {ASLA: 0.410, CNN + CDBN: 0.410, Struck: 0.408, SCM: 0.387, VTD: 0.377}
      MB: {CNN + CDBN: 0.508, Struck: 0.452, TLD: 0.392, CXT: 0.354, DFT: 0.325}
      DEF: {CNN + CDBN: 0.430, Struck: 0.398, ASLA: 0.386, DFT: 0.364, CPF: 0.362}
      IV: {CNN + CDBN: 0.429, ASLA: 0.405, Struck: 0.396, SCM: 0.389, VTS: 0.378}
      IPR: {CNN + CDBN: 0.429, CXT: 0.410, Struck: 0.410, ASLA: 0.405, SCM: 0.399}
      LR: {Struck: 0.360, CNN + CDBN: 0.345, MTT: 0.326, OAB: 0.31, TLD: 0.305}
      OCC: {Struck: 0.405, CNN + CDBN: 0.402, SCM: 0.398, TLD: 0.384, LSK: 0.384}
      OPR: {CNN + CDBN: 0.438, Struck: 0.409, ASLA: 0.404, SCM: 0.396, VTD: 0.392}
      OV: {Struck: 0.421, CNN + CDBN: 0.417, LOT: 0.411, TLD: 0.407, CPF: 0.394}
      SV: {CNN + CDBN: 0.468, ASLA: 0.440, SCM: 0.438, Struck: 0.395, TLD: 0.384}
  figure_4:
    _target_: sotlab.report.paper.curves.Plots
    protocols: [ope]
  figure_5:
    _target_: sotlab.report.paper.curves.Plots
    protocols: [tre, sre]
  figure_6:
    _target_: sotlab.report.paper.pictures.Strips
    count: 6
    every: 40
  figure_7:
    _target_: sotlab.report.paper.pictures.Duel
    upper: ${paper.contenders.cnn.name}
    lower: ${paper.contenders.method.name}
    targets: [Football1, MotorRolling, Matrix, Soccer]
