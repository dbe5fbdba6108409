kind: wandb
project: lle-lightning
entity: null
group: ${oc.select:study.name,null}
name: null
tags: []
