_target_: lle_lightning.modules.rivals.two_cycles
