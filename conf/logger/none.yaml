# The run folder is still written whole.
{}
