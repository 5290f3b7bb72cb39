"""Engines that play many policies on many seeds."""
