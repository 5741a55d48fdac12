# Trains on a laptop, and tags fastest. Its settings are the defaults.
