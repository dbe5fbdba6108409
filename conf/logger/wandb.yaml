_target_: lle_lightning.training.wandb.SafeWandbLogger
project: lle-lightning
entity: null
group: ${oc.select:study.name,null}
tags: []
# In any logger, these four are the run's own while they are null.
name: null
save_dir: null
job_type: null
id: null
