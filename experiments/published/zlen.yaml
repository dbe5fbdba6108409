paper: ZLEN
citation: '"A Zero-Reference Low-Light Image-Enhancement Approach Based on Noise Estimation" (ZLEN)'
counts: { dicm: 64, npe: 84 }
tables:
  Table 1:
    columns:
      [lolv1/psnr, lolv1/ssim, lolv1/lpips]
    rows:
      KinD: [18.970, 0.782, 0.257]
      KinD++: [20.870, 0.804, 0.175]
      LLFlow: [24.999, 0.870, 0.117]
      LLFlow-SKF: [26.798, 0.879, 0.105]
      LIME: [16.760, 0.560, 0.350]
      DRBN: [19.137, 0.784, 0.252]
      EnlightenGAN: [17.483, 0.652, 0.322]
      RetinexNet: [16.770, 0.462, 0.474]
      Zero-DCE: [14.861, 0.562, 0.335]
      ZLEN: [19.457, 0.786, 0.235]
  Table 2:
    note: >-
      Published times are on a GPU (the paper trains on a 2080 Ti), at an unstated image size.
    columns:
      [seconds]
    rows:
      RetinexNet: [0.1700]
      EnlightenGAN: [0.0125]
      Zero-DCE: [0.0037]
      ZLEN: [0.0052]
  Table 3:
    note: >-
      The user study (20 people, 1 to 5, higher is better) can only be cited. The paper prints
      "3/20" and "3/43" for the PI of DRBN and JED on DICM; its averages make them 3.20 and 3.43.
    columns:
      [npe/pi, lime/pi, mef/pi, dicm/pi, npe/user_study, lime/user_study, mef/user_study,
       dicm/user_study]
    rows:
      DeepUPE: [3.01, 2.73, 2.92, 3.12, 3.62, 3.51, 3.43, 3.18]
      LIME: [2.98, 2.94, 3.17, 3.26, 3.72, 3.92, 3.68, 3.22]
      DRBN: [2.83, 2.83, 2.72, 3.20, 3.78, 3.76, 3.13, 3.44]
      EnlightenGAN: [2.85, 2.77, 2.37, 3.06, 3.81, 3.78, 3.69, 3.46]
      RetinexNet: [3.14, 3.01, 2.73, 3.12, 3.20, 2.23, 2.69, 2.72]
      JED: [3.05, 3.01, 3.61, 3.43, 3.65, 3.50, 2.93, 3.47]
      SRIE: [2.64, 2.61, 2.58, 3.15, 3.58, 3.46, 3.17, 3.40]
      Zero-DCE: [2.76, 2.68, 2.37, 2.97, 3.77, 3.78, 4.01, 3.44]
      ZLEN: [2.71, 2.58, 2.25, 2.79, 3.92, 3.84, 4.62, 3.83]
  Table 4:
    columns:
      [lolv1/psnr, lolv1/ssim, lolv1/lpips]
    rows:
      No fusion: [18.725, 0.764, 0.253]
      No noise loss: [18.573, 0.759, 0.261]
      No dropout: [18.209, 0.753, 0.267]
      Full model: [19.457, 0.786, 0.235]
