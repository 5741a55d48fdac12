# Each word on its own.
order: 0
