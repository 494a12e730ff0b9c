from tests.sweeper.conftest import clock, stores

__all__ = ["clock", "stores"]
