"""The share of each class by period or other group, corrected by a sample of people's labels."""
