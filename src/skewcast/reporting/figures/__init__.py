"""What the studies draw their figures with: one style, a grid of panels, and seaborn's plots."""
