"""Train and test: `python run.py model=priori data=lolv1 budget=cpu`."""

from lle_lightning.cli.run import main

if __name__ == "__main__":
    main()
