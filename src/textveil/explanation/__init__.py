"""What a privacy guarantee means for one person, and which ε to choose."""
