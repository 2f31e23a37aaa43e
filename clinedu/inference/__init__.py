"""What the topics share: maximising, replicating, normal tails, and showing a result."""
