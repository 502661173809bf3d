"""What a guarantee rests on: noise, losses, stages, the accountant and the receipt."""
