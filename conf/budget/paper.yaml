# The paper's size and recipe.
name: paper
