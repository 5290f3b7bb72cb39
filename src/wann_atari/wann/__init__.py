"""Weight Agnostic Neural Networks: genomes, their search and their finetuning."""
