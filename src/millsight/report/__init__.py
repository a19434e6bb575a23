"""Result in, HTML out. Computes nothing."""
