"""What a trained model relies on, and whether rows that it has not seen bear that out."""
