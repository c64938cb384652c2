"""Model calls: cache, limits, retries, budget and providers."""
