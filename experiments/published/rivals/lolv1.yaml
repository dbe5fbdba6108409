# Published figures on LOLv1's 15 test pairs, for `lle compare --about lolv1`.
Retinexformer:
  trained_on: LOLv1
  note: Its authors choose the checkpoint on the test set.
  source: its authors' figures on LOLv1
  published:
    blind: { psnr: 25.16, ssim: 0.845 }
    gt_mean: { psnr: 27.18, ssim: 0.850 }
HVI-CIDNet:
  trained_on: LOLv1
  note: Its authors choose the checkpoint on the test set.
  source: its authors' figures on LOLv1
  published:
    blind: { psnr: 23.81, ssim: 0.857 }
    gt_mean: { psnr: 28.14, ssim: 0.889 }
LightenDiffusion:
  trained_on: unpaired photos
  source: its authors' figures on LOLv1
  published:
    blind: { psnr: 20.45, ssim: 0.803 }
