# Seconds: shows that a pipeline runs, and nothing about quality.
name: smoke
