"""Signs a job in through a form, and again whenever its session ends."""
