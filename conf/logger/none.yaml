# The run folder is still written whole.
kind: none
group: null
