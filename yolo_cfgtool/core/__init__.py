"""What every part shares: heads, trainers, rules, options, errors, bounded reads and the atomic write."""
