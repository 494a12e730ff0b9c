"""The three ports that stages run on. Adapters store and move; decisions live above them.

Every method is safe to repeat and to call from several threads, and raises `Unavailable` when
its store is out of service.
"""
