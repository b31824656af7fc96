from hypothesis import HealthCheck, settings

# Property tests are seeded and quick.
settings.register_profile(
    "xlfit", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("xlfit")
