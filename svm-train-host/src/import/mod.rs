//! Reads models that other tools trained.
