"""Many runs: planning them, launching them and summing them up."""
