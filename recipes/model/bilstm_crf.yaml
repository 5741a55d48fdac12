# A bidirectional LSTM under a CRF with one shared matrix of transitions.
encoder: {kind: lstm, depth: 1, hidden: 128, dropout: 0.25}
