"""The ports that stages run on. Adapters store and move; decisions live above them.

Every method is safe to repeat and to call from several threads, and raises `Unavailable` when
its store is out of service. A wrong set-up, and any error that an adapter does not know, is the
subclass `Misconfigured`.
"""
