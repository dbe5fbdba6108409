# @package _global_
# The model as it stands.
{}
