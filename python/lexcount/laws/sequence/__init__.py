"""Measurements on tokens in order, which the laws that need order fit and describe."""
