# SSIM is given here in 0..1; the paper prints per cent. The paper does not name its NIQE. Its
# values for the untouched inputs are not those of LIVE's model, so they are filed under MATLAB's.
paper: Priori DCE
citation: '"Priori Knowledge Makes Low-Light Image Enhancement More Reasonable" (Priori DCE)'
# `oracle` lists the rows that were given the reference's channel means.
tables:
  Table 1:
    oracle: [MSE, MSE + SSIM]
    columns:
      [lolv1/psnr, lolv1/ssim, lolv1/niqe_matlab, lolv2_real/psnr, lolv2_real/ssim,
       lolv2_real/niqe_matlab, lolv2_syn/psnr, lolv2_syn/ssim, lolv2_syn/niqe_matlab]
    rows:
      MSE: [25.015, 0.75102, 4.444, 25.825, 0.73812, 5.357, 28.326, 0.91380, 3.869]
      MSE + SSIM: [25.775, 0.81222, 3.572, 26.828, 0.80791, 4.381, 29.488, 0.93598, 3.911]
  Table 2:
    oracle: [Prior, Prior + GA, Prior + GA + cubic]
    columns:
      [lolv1/psnr, lolv1/ssim, lolv1/niqe_matlab, lolv2_real/psnr, lolv2_real/ssim,
       lolv2_real/niqe_matlab, lolv2_syn/psnr, lolv2_syn/ssim, lolv2_syn/niqe_matlab]
    rows:
      Baseline: [21.002, 0.77737, 3.675, 22.028, 0.76907, 4.290, 21.495, 0.89793, 3.879]
      Prior: [22.408, 0.76945, 3.823, 23.877, 0.76815, 4.382, 22.453, 0.90580, 3.818]
      Prior + GA: [24.376, 0.79162, 3.819, 25.074, 0.78529, 4.394, 29.115, 0.93661, 3.895]
      Prior + GA + cubic: [25.775, 0.81222, 3.572, 26.828, 0.80791, 4.381, 29.488, 0.93598, 3.911]
  Table 3:
    oracle: [Priori DCE]
    note: >-
      Published FPS is on an RTX 4090, and FPS and MACs are at an unstated image size. The paper's
      28.5 M parameters for Zero-DCE are not those of its authors' network, which has 0.079 M.
    columns:
      [macs_g, params_m, fps, lolv1/psnr, lolv1/ssim, lolv1/niqe_matlab, lolv2_real/psnr,
       lolv2_real/ssim, lolv2_real/niqe_matlab, lolv2_syn/psnr, lolv2_syn/ssim,
       lolv2_syn/niqe_matlab, lsrw_huawei/psnr, lsrw_huawei/ssim, lsrw_huawei/niqe_matlab,
       lsrw_nikon/psnr, lsrw_nikon/ssim, lsrw_nikon/niqe_matlab]
    rows:
      Low: [null, null, null, null, null, 5.72, null, null, 6.01, null, null, 4.09, null, null, 3.16, null, null, 3.45]
      Reference: [null, null, null, null, null, 4.25, null, null, 4.73, null, null, 4.19, null, null, 3.44, null, null, 4.24]
      BL: [150.799, 1.606, 146.895, 10.31, 0.4013, 7.31, 12.89, 0.4353, 7.73, 13.58, 0.6144, 4.74, 11.78, 0.3124, 3.06, 13.43, 0.3619, 3.85]
      DeepUPE: [45.935, 0.079, 2426.394, 12.71, 0.4504, 7.79, 14.60, 0.4702, 8.23, 13.82, 0.6050, 4.37, 13.63, 0.3625, 3.00, 13.36, 0.3597, 3.64]
      EnlightenGAN: [null, null, 42.983, 17.48, 0.6515, 4.89, 18.64, 0.6767, 5.50, 16.57, 0.7715, 3.83, 17.85, 0.4892, 2.94, 15.92, 0.4209, 3.18]
      GLADNet: [200.6, 12.15, 79.839, 19.72, 0.6820, 6.80, 19.82, 0.6847, 7.73, 18.11, 0.8259, 3.99, 19.00, 0.4945, 2.96, 16.63, 0.4407, 3.36]
      KinD: [61.01, 114.35, 24.385, 17.64, 0.7713, 3.90, 20.58, 0.8178, 4.14, 17.27, 0.7578, 4.25, 17.03, 0.4988, 2.64, 15.47, 0.4404, 3.46]
      KinD++: [1050, 17.42, 14.844, 17.75, 0.7582, 4.01, 17.66, 0.7609, 4.20, 17.48, 0.7857, 4.76, 16.97, 0.4115, 3.02, 14.74, 0.3680, 3.72]
      LIME: [null, null, 3.463, 16.05, 0.4860, 8.79, 17.16, 0.4802, 9.31, 16.37, 0.7374, 4.76, 17.13, 0.3931, 3.44, 14.64, 0.3499, 3.61]
      MELLEN-IC: [2532, 8.275, 1.432, 17.23, 0.7544, 3.31, 20.75, 0.7898, 3.32, 21.57, 0.8808, 3.98, 18.22, 0.5348, 2.64, 16.71, 0.4508, 3.41]
      Retinexformer: [null, null, 9.293, 25.15, 0.8434, 2.97, 22.79, 0.8386, 3.59, 25.67, 0.9282, 3.94, 16.25, 0.4948, 2.60, 15.56, 0.4238, 3.27]
      RetinexNet: [null, null, 9.342, 16.77, 0.4250, 9.73, 16.10, 0.4071, 10.56, 17.14, 0.7564, 5.69, 16.82, 0.3850, 4.33, 13.49, 0.2894, 4.27]
      Zero-DCE: [517.129, 28.539, 24.091, 14.86, 0.5624, 8.22, 18.06, 0.5795, 8.77, 17.76, 0.8140, 4.36, 16.41, 0.4619, 3.15, 15.05, 0.4137, 3.40]
      Zero-DCE++: [0.109, 0.594, 123.976, 17.04, 0.5625, 8.46, 18.14, 0.5518, 9.06, 18.64, 0.8352, 4.55, 18.12, 0.4555, 3.27, 15.10, 0.3920, 3.56]
      LLFlow: [null, null, 0.761, 24.06, 0.8602, 4.07, 26.43, 0.9026, 4.53, 19.22, 0.8241, 4.66, 20.09, 0.5507, 2.88, 16.88, 0.4566, 3.73]
      Priori DCE: [834.2, 36.21, 11.673, 25.77, 0.8122, 3.57, 26.83, 0.8079, 4.38, 29.49, 0.9360, 3.91, 21.39, 0.5676, 3.13, 18.33, 0.4852, 3.40]
  Table 4:
    columns:
      [dicm/niqe_matlab, lime/niqe_matlab, mef/niqe_matlab, npe/niqe_matlab, dicm/niqe_matlab_std,
       lime/niqe_matlab_std, mef/niqe_matlab_std, npe/niqe_matlab_std]
    rows:
      Low: [3.317, 3.566, 3.256, 3.187, null, null, null, null]
      BL: [4.078, 4.216, 3.383, 4.424, 1.534, 1.933, 0.665, 1.877]
      DeepUPE: [3.542, 3.793, 3.199, 3.591, 0.985, 2.094, 0.546, 1.258]
      EnlightenGAN: [3.056, 3.380, 2.895, 3.368, 0.823, 1.514, 0.466, 1.241]
      GLADNet: [3.276, 3.902, 3.179, 3.271, 0.955, 2.608, 0.625, 0.986]
      KinD: [3.351, 4.357, 3.378, 3.269, 1.017, 3.794, 0.464, 0.934]
      KinD++: [3.280, 4.853, 3.471, 3.636, 1.000, 4.466, 0.473, 1.220]
      LIME: [3.471, 3.835, 3.488, 3.470, 1.179, 2.364, 0.804, 1.258]
      MELLEN-IC: [2.911, 3.503, 3.097, 3.087, 0.784, 1.673, 0.415, 0.783]
      Retinexformer: [3.353, 3.705, 3.139, 3.174, 0.972, 1.468, 0.753, 1.014]
      RetinexNet: [4.315, 4.916, 4.904, 4.388, 1.715, 3.557, 1.475, 1.496]
      Zero-DCE: [3.430, 3.786, 3.309, 3.433, 1.195, 2.093, 0.861, 1.223]
      Zero-DCE++: [3.543, 4.092, 3.568, 3.603, 1.259, 2.489, 0.953, 1.249]
      LLFlow: [3.368, 3.891, 3.515, 3.556, 0.885, 2.007, 0.542, 0.877]
      Priori DCE, γ tuned on the test set: [3.155, 3.153, 2.848, 2.968, 0.872, 1.174, 0.603, 0.708]
  Figures 5 to 7:
    columns: [area_at_0, area_at_1]
    rows:
      quadratic: [1.61, 1.34]
      cubic: [4, 0.94]
