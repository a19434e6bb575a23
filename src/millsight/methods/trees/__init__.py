"""Tree ensembles as arrays, so that a saved model needs neither pickle nor the library that grew it."""
