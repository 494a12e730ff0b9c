from tests.sweeper.conftest import stores

__all__ = ["stores"]
