mse:
  _target_: torch.nn.MSELoss
  weight: 1
