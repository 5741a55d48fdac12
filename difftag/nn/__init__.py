"""Networks, which only produce scores: no loss, argmax or sampling."""
